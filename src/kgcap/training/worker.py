"""A process of a training other than the first, which `kgcap.training.launch` starts."""

import json
import os
import sys
from pathlib import Path

import torch.distributed as dist

from kgcap.config.schema import Recipe
from kgcap.errors import TOLD, KgcapError
from kgcap.store.sources import Sources
from kgcap.training.launch import TASK, Shape, joining
from kgcap.training.loop import fit
from kgcap.training.stage import start
from kgcap.utils.stopping import StoppedError, defer_stop


def main(host: str, port: int, nodes: int, processes: int, threads: int, rank: int | None = None) -> int:
    """Without a rank, it is the first of one of the other nodes."""
    defer_stop()
    rank = rank or (int(os.environ["SLURM_PROCID"]) + 1) * processes
    store = dist.TCPStore(host, port)
    task = json.loads(store.get(TASK))
    recipe = Recipe(**task["recipe"])
    try:
        with joining(store, Shape(nodes, processes), threads, rank):
            fit(*start(Sources.named(task["sources"]), recipe), recipe.training, Path(task["state"]))
    except KgcapError as error:
        if not isinstance(error, StoppedError):
            print(f"error in process {rank} of the training: {error}", file=sys.stderr)
        return TOLD
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], *map(int, sys.argv[2:])))
