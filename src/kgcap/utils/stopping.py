"""When a long job saves its work: now and then, and when it is told to stop.

Slurm sends SIGTERM on pre-empting a job and, as the profile asks, shortly before its time limit.
"""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from kgcap.errors import KgcapError

SECONDS_BETWEEN_SAVES = 120
SECONDS_FOR_A_SAVE = 3  # a state that takes longer to write is saved less often

asked = threading.Event()


class StoppedError(KgcapError):
    def __init__(self) -> None:
        super().__init__("The job was told to stop. Its work is saved, and the next try continues from it.")


def defer_stop() -> None:
    """From now on, SIGTERM only sets `asked`."""
    signal.signal(signal.SIGTERM, lambda *_: asked.set())


def stop_if_asked() -> None:
    """Also before saved work is deleted, since a Snakemake that got the signal records no finished result."""
    if asked.is_set():
        raise StoppedError


class Timer:
    def __init__(self) -> None:
        self._next = time.monotonic() + SECONDS_BETWEEN_SAVES

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next

    @contextmanager
    def saving(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        slowness = max(1.0, (time.monotonic() - began) / SECONDS_FOR_A_SAVE)
        self._next = time.monotonic() + SECONDS_BETWEEN_SAVES * slowness
