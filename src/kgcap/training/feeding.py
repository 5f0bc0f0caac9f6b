"""Making the next batches while the model works on this one."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

from kgcap.config import Training
from kgcap.models.interface import Captions
from kgcap.training.batches import Pass
from kgcap.training.usable import ClipSource

STEPS_AHEAD = 2

Parts = list[tuple[Any, Captions]]  # of one step, each small enough for the device


class Feeder:
    """Crops and word masks follow from the seed and the step alone, so a resumed run repeats them."""

    def __init__(self, examples: ClipSource, settings: Training) -> None:
        self.examples, self.settings = examples, settings
        self.waited = 0.0  # seconds that the model stood idle

    def __call__(self, batches: Sequence[Sequence[Pass]], first_step: int) -> Iterator[Parts]:
        with ThreadPoolExecutor(1) as pool:
            coming: deque[Future[Parts]] = deque()
            for step, batch in enumerate(batches, first_step):
                coming.append(pool.submit(self.make, batch, step))
                if len(coming) > STEPS_AHEAD:
                    yield self._take(coming)
            while coming:
                yield self._take(coming)

    def make(self, batch: Sequence[Pass], step: int) -> Parts:
        randoms = np.random.default_rng([self.settings.seed, step, 2]).spawn(len(batch))
        size = self.settings.passes_at_once or len(batch)
        parts = [
            self.examples.batch(batch[first : first + size], randoms[first : first + size])
            for first in range(0, len(batch), size)
        ]
        if torch.cuda.is_available():
            return [(context.pinned(), captions.pinned()) for context, captions in parts]
        return parts

    def _take(self, coming: deque[Future[Parts]]) -> Parts:
        began = time.monotonic()
        parts = coming.popleft().result()
        self.waited += time.monotonic() - began
        return parts
