"""Cached decoding against none, with the encoding of the context.

A baseline takes one clip at a time: its hundreds of tokens fill the cores, and a batch would need padding.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import torch
from torch import Tensor

from kgcap.config.schema import Decoding
from kgcap.models.search import search
from kgcap.models.tokenizer import STORED_MARKS
from pairs import captioners
from pairs.timing import ROUNDS, Laps, Result, agreed, compare, race
from pairs.uncached import RELEASE_LENGTHS, UncachedCat, UncachedTextKG

# Seeded weights never end a caption, and a longer one would favour the cache. MSR-VTT's have 9.3 words.
STEPS = 10


class Recording:
    def __init__(self, model: Any) -> None:
        self.model, self.scores = model, []

    def next_word(self, state: Any, words: Tensor, parents: Tensor) -> tuple[Tensor, Any]:
        scores, state = self.model.next_word(state, words, parents)
        self.scores.append(scores.nan_to_num())
        return scores, state


@torch.inference_mode()
def decode(model: Any, context: Any) -> list[tuple[list[int], Tensor]]:
    """Each clip's caption, and the log probabilities at each of its words."""
    recording, state = Recording(model), model.encode(context)
    found = search(recording, state, len(context.video), STEPS, STORED_MARKS, Decoding(), torch.device("cpu"))
    captions = [own[0].ids for own in found]
    scores = torch.cat(recording.scores, dim=1)
    return [(caption, own[: len(caption)]) for caption, own in zip(captions, scores, strict=True)]


def decoder(model: Any, rounds: list[list[Any]]) -> Callable[[int], list[tuple[list[int], Tensor]]]:
    """`rounds` has each round's batches."""
    return lambda number: [clip for context in rounds[number] for clip in decode(model, context)]


def result(name: str, target: float, ours: Laps, baseline: Laps) -> Result:
    pairs = list(zip(chain(*ours.outputs), chain(*baseline.outputs), strict=True))
    agreed(all(own[0] == other[0] for own, other in pairs), "same captions")
    gap = max(float((own[1] - other[1]).abs().max()) for own, other in pairs)
    agreement = agreed(gap < 1e-3, f"same captions; log probabilities within {gap:.0e}")
    return compare(name, target, ours.seconds, baseline.seconds, "s", agreement)


def textkg() -> Iterator[Result]:
    """Each round has six clips of similar length. The workflow's batches are larger still."""
    model, examples, _ = captioners.textkg()
    clips = sorted(
        (clip for split in ("train", "val", "test") for clip in examples.clips(split)), key=examples.length
    )
    rounds = [clips[len(clips) * number // ROUNDS :][:6] for number in range(ROUNDS)]
    alone = [[examples.context([clip]) for clip in own] for own in rounds]
    ours, padded, unpadded = race(
        decoder(model.eval(), [[examples.context(own)] for own in rounds]),
        decoder(UncachedTextKG(model, RELEASE_LENGTHS), alone),
        decoder(UncachedTextKG(model), alone),
    )
    yield result("TextKG decoding, against padded and uncached", 30, ours, padded)
    yield result("TextKG decoding, against unpadded and uncached", 6, ours, unpadded)


@torch.inference_mode()
def cat() -> Iterator[Result]:
    """One clip a round, of 1,568 video tokens and 12 layers. The backbone runs beforehand."""
    model, examples, _ = captioners.cat(frames=64, layers=12)
    contexts = [examples.context([clip]) for clip in examples.clips("train")[:ROUNDS]]
    contexts = [[replace(own, video=model.eval().video.backbone(own.video))] for own in contexts]
    model.video.backbone = torch.nn.Identity()
    laps = race(decoder(model, contexts), decoder(UncachedCat(model), contexts))
    yield result("CAT decoding, against uncached", 8, *laps)
