"""Making the next batches while the model works on this one."""

import signal
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from shutil import disk_usage
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from kgcap.config.schema import Training
from kgcap.models.interface import Captions
from kgcap.training import distributed
from kgcap.training.batches import Pass
from kgcap.training.examples import Examples
from kgcap.utils.prefetch import prefetch

MOST_PROCESSES = 4
SHARED_BYTES = 2**30  # batches come back through shared memory, of which a container may have 64 MB

Parts = list[tuple[Any, Captions]]  # of one step, each small enough for the device
Step = tuple[int, Sequence[Pass]]


class _Themselves(Dataset[Step]):
    """The steps travel to the processes as their own indices."""

    def __getitem__(self, step: Any) -> Step:
        own: Step = step
        return own


class Feeder:
    """Crops and word masks follow from the seed and the step alone, so a resumed run repeats them.

    Gathering features is Python's work, and so is keeping a GPU busy: there it goes to other processes.
    Pictures stay in threads, since their batches are too large to send back.
    """

    def __init__(self, examples: Examples, settings: Training) -> None:
        self.examples, self.settings = examples, settings
        self.waited = 0.0  # seconds that the model stood idle in this epoch
        self._own = slice(distributed.rank(), None, distributed.size())
        self._pins = torch.cuda.is_available()
        self._gpu = torch.cuda.current_device() if self._pins else None
        spare = min(MOST_PROCESSES, torch.get_num_threads() - 1)
        fits = self._pins and not examples.reads_pictures and disk_usage("/dev/shm").free > SHARED_BYTES
        self.processes = spare if fits else 0
        self._steps: list[Step] = []  # of the epoch under way
        self._loader: Any = None

    def __call__(self, batches: Sequence[Sequence[Pass]], first_step: int) -> Generator[Parts, None, None]:
        began, self.waited = time.monotonic(), 0.0
        with closing(self._made(list(enumerate(batches, first_step)))) as made:
            for parts in made:
                self.waited += time.monotonic() - began
                yield parts
                began = time.monotonic()

    def make(self, step: Step) -> Parts:
        """This process's share of the step or, if the batch is too small to give it one, a stand-in."""
        number, batch = step
        randoms = np.random.default_rng([self.settings.seed, number, 2]).spawn(len(batch))
        batch, randoms = batch[self._own] or batch[:1], randoms[self._own] or randoms[:1]
        size = self.settings.passes_at_once or len(batch)
        return [
            self.examples.batch(batch[first : first + size], randoms[first : first + size])
            for first in range(0, len(batch), size)
        ]

    def _made(self, steps: Any) -> Generator[Parts, None, None]:
        if not self.processes:
            yield from prefetch(self._pinned if self._pins else self.make, steps, 1)
            return
        self._steps[:] = steps
        if self._loader is None:
            self._loader = DataLoader(
                _Themselves(),
                batch_size=None,
                sampler=self._steps,
                collate_fn=self.make,  # type: ignore[arg-type]
                num_workers=self.processes,
                persistent_workers=True,  # with the clips that they have read
                multiprocessing_context="fork",  # open HDF5 files cannot be pickled
                pin_memory=self._pins,
                # A scheduler signals every process, and the training has yet to save.
                worker_init_fn=lambda _: signal.signal(signal.SIGTERM, signal.SIG_IGN),  # type: ignore[arg-type]
            )
        try:
            yield from self._loader
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Or Python would send the processes SIGTERM as it leaves, and wait for ever."""
        if self._loader is not None and self._loader._iterator is not None:
            self._loader._iterator._shutdown_workers()
        self._loader = None

    def _pinned(self, step: Step) -> Parts:
        torch.cuda.set_device(self._gpu)  # a new thread starts on the first
        return [(context.pin_memory(), captions.pin_memory()) for context, captions in self.make(step)]
