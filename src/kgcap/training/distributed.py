"""What the processes of one training tell each other. There may be just one."""

from collections.abc import Sequence
from typing import TypeVar

import torch
import torch.distributed as dist

Item = TypeVar("Item")


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def size() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def add_up(values: Sequence[float]) -> list[float]:
    """Each value's sum over the processes. Every process waits here for the others."""
    sums = torch.tensor(values, dtype=torch.float64)
    if dist.is_initialized():
        dist.all_reduce(sums)
    return sums.tolist()


def gather(items: list[Item]) -> list[Item]:
    """The items of all processes."""
    lists = [items] * size()
    if dist.is_initialized():
        dist.all_gather_object(lists, items)
    return [item for own in lists for item in own]
