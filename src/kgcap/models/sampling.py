"""Drawing many captions of a clip on one encoding of it."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from kgcap.config.schema import Decoding
from kgcap.models.interface import Network, StateT
from kgcap.models.search import Hypothesis, forbid_marks, require_finite
from kgcap.models.tokenizer import Marks

KEPT_NOISE = 2**24  # values, of four bytes


@torch.inference_mode()
def sample(
    network: Network[Any, StateT],
    state: StateT,
    clips: int,
    max_words: int,
    marks: Marks,
    settings: Decoding,
    device: torch.device,
) -> list[list[Hypothesis]]:
    """`settings.samples` captions for each encoded clip, repeats included.

    Every clip gets the same noise, drawn on the CPU. So its captions do not depend on its name, its batch or
    the device, and a rounding error hardly ever changes one. Captions that begin alike are one hypothesis
    until they part, and one that has ended is none.
    """
    count = settings.samples
    words = torch.full((clips, 1), marks.start, device=device)
    parents, going = torch.zeros_like(words), torch.ones(clips, count, dtype=torch.bool, device=device)
    drawn = words.new_full((clips, count, max_words), marks.pad)
    totals, reached = torch.zeros(clips, count, device=device), words.new_zeros(clips, count)
    for step in range(max_words):
        scores, state = network.next_word(state, words, parents)
        forbid_marks(scores, marks, step + 1)
        if not step:
            noises = _noises(settings.seed, count, scores.shape[-1], max_words)
        clip, draw = going.nonzero(as_tuple=True)
        own = scores[clip, reached[clip, draw]]
        # The Gumbel-max trick: the best noisy score is a draw from the softmax.
        chosen = next(noises).to(device)[draw].mul_(-settings.temperature).add_(own).argmax(dim=-1)
        totals[clip, draw] += own.gather(-1, chosen[:, None])[:, 0]
        drawn[clip, draw, step], going[clip, draw] = chosen, chosen != marks.end
        if not going.any():
            break
        branches, reached = _distinct(reached * scores.shape[-1] + drawn[..., step], going)
        parents, words = branches // scores.shape[-1], branches % scores.shape[-1]
    require_finite(totals)
    final = totals / (drawn != marks.pad).sum(dim=-1) ** settings.length_penalty
    return [
        [
            Hypothesis([word for word in ids if word not in (marks.end, marks.pad)], score)
            for ids, score in zip(own, scores, strict=True)
        ]
        for own, scores in zip(drawn.tolist(), final.tolist(), strict=True)
    ]


def _noises(seed: int, count: int, words: int, steps: int) -> Iterator[Tensor]:
    """For each step. The next batch needs the same, so it is kept if it is small."""
    shape = seed, count, words, steps
    return iter(_kept(*shape)) if count * words * steps <= KEPT_NOISE else _draw(*shape)


@lru_cache(1)
def _kept(*shape: int) -> list[Tensor]:
    return list(_draw(*shape))


def _draw(seed: int, count: int, words: int, steps: int) -> Iterator[Tensor]:
    random = torch.Generator().manual_seed(seed)
    for _ in range(steps):
        yield torch.rand(count, words, generator=random).clamp_(min=1e-20).log_().neg_().log_()


def _distinct(values: Tensor, counted: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's distinct counted values, padded with zeros, and each value's place among them."""
    ordered, order = values.masked_fill(~counted, torch.iinfo(values.dtype).max).sort(dim=1)
    ranks = (ordered.diff(dim=1, prepend=ordered[:, :1]) != 0).cumsum(dim=1)
    places = torch.empty_like(ranks).scatter_(1, order, ranks)
    distinct = torch.zeros_like(values).scatter_(1, places, values * counted)
    return distinct[:, : int(places[counted].max()) + 1], places
