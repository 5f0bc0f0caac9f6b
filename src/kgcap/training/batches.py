"""The order of an epoch. It follows from the seed and the epoch alone, so a resumed run repeats it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgcap.config.schema import Training
from kgcap.store.clips import Clip

BATCHES_IN_POOL = 16
USUAL_CAPTIONS = 10_000  # in an epoch, for which a schedule by data has the epochs as they are set


class Pass(NamedTuple):
    """Captions that train on one encoding of a clip's context."""

    clip: Clip
    captions: list[str]


def count_epochs(batches: Sequence[Sequence[Pass]], settings: Training) -> int:
    """From the batches of one."""
    return epochs_for(sum(len(item.captions) for batch in batches for item in batch), settings)


def epochs_for(captions: int, settings: Training) -> int:
    if settings.schedule == "fixed":
        return settings.epochs
    return max(1, round(settings.epochs * (USUAL_CAPTIONS / captions) ** (1 / 3)))


def epoch_batches(
    clips: Sequence[Clip], lengths: Sequence[int], settings: Training, epoch: int
) -> list[list[Pass]]:
    """Every clip-caption pair once, but of a clip of added text only one pass.

    Pools of passes are sorted by length, so batches need little padding.
    """
    contexts = np.arange(len(clips))
    if settings.shuffle_features:  # a control: each clip's captions get another clip's context
        ring = np.random.default_rng(settings.seed).permutation(len(clips))
        contexts[ring] = np.roll(ring, 1)

    random = np.random.default_rng([settings.seed, epoch, 1])
    passes = []
    for clip, context in zip(clips, contexts.tolist(), strict=True):
        captions = [clip.captions[index] for index in random.permutation(len(clip.captions))]
        for first in range(0, len(captions) if clip.video else 1, settings.captions_per_pass):
            passes.append(
                (lengths[context], Pass(clips[context], captions[first : first + settings.captions_per_pass]))
            )
    passes = [passes[index] for index in random.permutation(len(passes))]

    size, batches = settings.batch_size, []
    for start in range(0, len(passes), size * BATCHES_IN_POOL):
        pool = [
            item
            for _, item in sorted(passes[start : start + size * BATCHES_IN_POOL], key=lambda item: item[0])
        ]
        batches += [pool[first : first + size] for first in range(0, len(pool), size)]
    return [batches[index] for index in random.permutation(len(batches))]
