"""Training time to a validation CIDEr: captions that share a pass, against a pass for each.

It is a small model on predicted concepts and their triples, since larger ones take days on a CPU. Each side
has the settings that were quickest for it with another seed. The time spent on validation is left out.
"""

import time
from collections import deque
from collections.abc import Iterator
from statistics import mean
from typing import NamedTuple

import torch

from kgcap.config.schema import Decoding
from kgcap.metrics.cider import cider
from kgcap.metrics.ptb import tokenize
from kgcap.training.batches import epoch_batches
from kgcap.training.decoding import caption_clips
from kgcap.training.examples import Examples
from kgcap.training.loader import Feeder
from kgcap.training.trainer import Trainer
from pairs.inputs import REAL, Prepared, msrvtt, prepare
from pairs.timing import ROUNDS, Result, agreed, compare

LEVEL = 20  # of the mean of the last checks, since one check of 80 clips is noisy
CHECKS = 3


class Side(NamedTuple):
    captions_per_pass: int
    batch_size: int
    learning_rate: float
    epochs: int
    steps_between_checks: int


OURS, BASELINE = Side(3, 6, 0.001, 6, 28), Side(1, 12, 0.002, 6, 32)


def inputs() -> Prepared:
    return prepare(
        msrvtt("clips"),
        appearance={"frames_per_video": 8},
        backbone={"frames": 8},
        cat={"width": 256, "heads": 4, "hidden": 256},
        regions={"backend": "concepts"},
        speech={"backend": "none"},
        use={"text": False, "specific_graph": False},
        words={"min_count": 3},
        textkg={"width": 128, "heads": 4, "feed_forward": 128},
    )


def curve(prepared: Prepared, side: Side, seed: int) -> Iterator[tuple[float, float]]:
    """The seconds trained so far and the validation CIDEr, at each check."""
    chosen = side._asdict() | {"seed": seed, "warmup": 0.02}
    between, settings = chosen.pop("steps_between_checks"), prepared.recipe.training.model_copy(update=chosen)
    examples = Examples(prepared.sources, prepared.recipe)
    clips, validation = examples.clips("train"), examples.clips("val")
    lengths = [examples.length(clip) for clip in clips]
    references = [[tokenize(caption) for caption in clip.captions] for clip in validation]
    batches = [
        batch for epoch in range(side.epochs) for batch in epoch_batches(clips, lengths, settings, epoch)
    ]
    torch.manual_seed(seed)
    trainer = Trainer(examples.captioner.start(examples.data), settings, len(batches), torch.device("cpu"))
    seconds, began = 0.0, time.perf_counter()
    for parts in Feeder(examples, settings)(batches, 0):
        trainer.learn(parts)
        if trainer.step % between == 0:
            seconds += time.perf_counter() - began
            written = caption_clips(trainer.average, examples, validation, Decoding())
            yield seconds, cider([tokenize(entry["caption"]) for entry in written], references)
            began = time.perf_counter()


def seconds_to_level(prepared: Prepared, side: Side, seed: int) -> float | None:
    checks: deque[tuple[float, float]] = deque(maxlen=CHECKS)
    for check in curve(prepared, side, seed):
        checks.append(check)
        if len(checks) == CHECKS and mean(score for _, score in checks) >= LEVEL:
            return checks[CHECKS // 2][0]
    return None


def textkg() -> Iterator[Result]:
    if not REAL:
        print("Time to the same CIDEr is not measured: the demo's scores mean nothing.")
        return
    prepared = inputs()
    rounds = [[seconds_to_level(prepared, side, seed) for side in (OURS, BASELINE)] for seed in range(ROUNDS)]
    agreed(all(map(all, rounds)), f"each training reaches CIDEr {LEVEL}, in {rounds} s")
    agreement = f"both reach CIDEr {LEVEL} with each of {ROUNDS} seeds"
    yield compare("Time to the same validation CIDEr", 3, *zip(*rounds, strict=True), "s", agreement)
