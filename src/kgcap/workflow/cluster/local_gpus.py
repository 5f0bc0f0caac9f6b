"""Spreading the jobs of a run without Slurm over the machine's GPUs."""

import fcntl
import os
from contextlib import suppress
from glob import glob
from itertools import count
from pathlib import Path

from kgcap.utils.gpu import DEVICE_FILES

CLAIMS, VISIBLE = Path(".snakemake/gpus"), "CUDA_VISIBLE_DEVICES"


def take_gpu() -> None:
    """Show this process only one GPU. They are dealt in turn, and a claim is a lock that ends with it."""
    numbers = map(str, range(len(glob(DEVICE_FILES[0]))))  # noqa: PTH207
    gpus = os.environ[VISIBLE].split(",") if VISIBLE in os.environ else list(numbers)
    if len(gpus) < 2:
        return
    with suppress(OSError):  # a file system without locks; the first GPU will do
        CLAIMS.mkdir(parents=True, exist_ok=True)
        for place in count():
            claim = os.open(CLAIMS / str(place), os.O_CREAT | os.O_WRONLY, 0o666)
            try:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.close(claim)
            else:
                os.environ[VISIBLE] = gpus[place % len(gpus)]
                return
