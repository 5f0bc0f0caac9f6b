"""Loading a local weight file into a network: every weight, or none.

`key` is where the configuration names the file, and `what` describes the right one.
"""

import logging
from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from kgcap.errors import KgcapError

COUNTER = "num_batches_tracked"  # only training reads it, and files from before PyTorch 0.4.1 lack it

log = logging.getLogger(__name__)


def read_weights(path: str | None, key: str, what: str) -> dict[str, Tensor]:
    """The tensors by name, out of a training checkpoint's wrapping and DataParallel's prefix."""
    if path is None:
        raise KgcapError(f"Set `{key}` to {what}.")
    log.info("loading %s", path)
    try:
        if path.endswith(".safetensors"):
            content = safetensors.torch.load_file(path)
        else:
            with Path(path).open("rb") as file:
                content = torch.load(file, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise KgcapError(
            f"Cannot read {path} ({type(error).__name__}): it is truncated, is no weight file, or holds "
            f"objects that are unsafe to load. Download {what} again."
        ) from error
    state = content.get("state_dict", content) if isinstance(content, Mapping) else None
    if not isinstance(state, Mapping) or not all(isinstance(value, Tensor) for value in state.values()):
        raise KgcapError(f"{path} holds no table of weights. Set `{key}` to {what}.")
    return {str(name).removeprefix("module."): value for name, value in state.items()}


def load_weights(
    network: nn.Module, found: Mapping[str, Tensor], path: str | None, key: str, what: str
) -> None:
    wanted = {name: value for name, value in network.state_dict().items() if not name.endswith(COUNTER)}
    problems = []
    for name, like in wanted.items():
        if name not in found:
            problems.append(f"{name} is missing")
        elif found[name].shape not in (like.shape, (1, *like.shape)):  # ports from Caffe hold vectors as rows
            problems.append(f"{name} has shape {tuple(found[name].shape)}, not {tuple(like.shape)}")
        elif not found[name].isfinite().all():
            problems.append(f"{name} is not finite")
    surplus = (name for name in found if name not in wanted and not name.endswith(COUNTER))
    problems += [f"{name} is not one of its weights" for name in surplus]
    if problems:
        more = f", and {len(problems) - 1} more" if problems[1:] else ""
        raise KgcapError(f"{path} does not fit the network: {problems[0]}{more}. Set `{key}` to {what}.")
    state = {
        name: found[name].to(like.dtype).reshape(like.shape).contiguous() for name, like in wanted.items()
    }
    network.load_state_dict(state, assign=True)
