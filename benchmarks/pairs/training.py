"""All captions of a clip on one pass of its context, against a pass for each.

A step runs from making its batch to updating the weights, and has the default six passes on either side.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from kgcap.config.schema import Training
from kgcap.models.interface import Captions, Share
from kgcap.training.batches import Pass
from kgcap.training.examples import Examples
from kgcap.training.loader import Feeder
from kgcap.training.trainer import Trainer
from pairs import captioners
from pairs.timing import ROUNDS, Result, agreed, compare, race


def same_gradients(model: Any, examples: Examples) -> str:
    """Of two captions together and apart, with the same crop and masks, and no dropout."""
    clip = examples.clips("train")[0]
    context, both = examples.batch([Pass(clip, list(clip.captions[:2]))], [np.random.default_rng(0)])
    second = int((both.positions[0] == 0).nonzero()[1])
    parts = (part.tensor_split([second], 1) for part in (both.words, both.targets, both.positions))
    apart = [Captions(*own) for own in zip(*parts, strict=True)]
    gradients = []
    for passes in [both], apart:
        model.eval().zero_grad()
        for captions in passes:
            words = float(captions.targets.count_nonzero() / both.targets.count_nonzero())
            model.loss(context, captions, Share(words, 1 / len(passes))).backward()
        gradients.append(
            torch.cat([own.grad.flatten() for own in model.parameters() if own.grad is not None])
        )
    gap = float((gradients[0] - gradients[1]).norm() / gradients[1].norm())
    return agreed(gap < 1e-3, f"gradients within {gap:.0e} of their norm")


def captions_a_second(name: str, target: float, model: Any, examples: Examples, settings: Training) -> Result:
    agreement, clips = same_gradients(model, examples), examples.clips("train")
    passes = settings.batch_size
    trainer, feeder = Trainer(model, settings, 100, torch.device("cpu")), Feeder(examples, settings)

    def step(number: int, captions: int | None) -> int:
        chosen = [clips[(number * passes + place) % len(clips)] for place in range(passes)]
        batch = [Pass(clip, list(clip.captions[:captions])) for clip in sorted(chosen, key=examples.length)]
        trainer.learn(feeder.make((number, batch)))
        return sum(len(item.captions) for item in batch)

    step(ROUNDS, 1)  # the optimiser makes its state
    laps = race(lambda number: step(number, None), lambda number: step(number, 1))
    ours, baseline = (np.divide(own.outputs, own.seconds).tolist() for own in laps)
    return compare(name, target, ours, baseline, "captions/s", agreement)


def textkg() -> Iterator[Result]:
    yield captions_a_second("TextKG training", 6, *captioners.textkg())


def cat() -> Iterator[Result]:
    """The light setting. The paper's larger backbone and context would raise the ratio."""
    model, examples, settings = captioners.cat(frames=16, layers=6)
    settings = settings.model_copy(update={"passes_at_once": 2})  # for memory
    yield captions_a_second("CAT training, end to end", 10, model, examples, settings)
