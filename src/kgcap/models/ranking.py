"""A ranker chooses among a clip's candidate captions. It sees text, so it serves any captioner."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from kgcap.config.captioners import SPECS
from kgcap.config.schema import Decoding, Recipe
from kgcap.metrics.agreement import Frequencies, document_frequencies, pairwise_cider
from kgcap.metrics.ptb import tokenize
from kgcap.store.clips import Clip
from kgcap.store.memory import Recalled

EVEN = Frequencies(2, {})  # every n-gram weighs the same


class Candidate(NamedTuple):
    text: str
    score: float  # the captioner's own; higher is better


class Ranker(Protocol):
    def __call__(self, candidates: Sequence[Candidate], memory: Recalled | None = None) -> str: ...


def most_likely(candidates: Sequence[Candidate], memory: Recalled | None = None) -> str:
    """A tie goes to the first."""
    return max(candidates, key=lambda candidate: candidate.score).text


def most_agreed(
    candidates: Sequence[Candidate],
    memory: Recalled | None = None,
    *,
    frequencies: Frequencies,
    share: float = 0,
) -> str:
    """The highest mean CIDEr-D against the others (minimum Bayes risk). A tie goes to the likeliest.

    The remembered captions have `share` of the vote, and are no candidates.
    """
    repeats = Counter(text for text, _ in sorted(candidates, key=lambda candidate: -candidate.score))
    sentences = [tokenize(text) for text in repeats]
    pairs = pairwise_cider(sentences, sentences, frequencies)
    votes = (pairs @ np.array(list(repeats.values())) - pairs.diagonal()) / len(candidates)
    if share and memory and len(memory.captions):
        pairs = pairwise_cider(sentences, [tokenize(text) for text in memory.captions], frequencies)
        votes = (1 - share) * votes + share * pairs @ memory.weights()
    return list(repeats)[votes.round(9).argmax()]


def training_frequencies(settings: Decoding, recipe: Recipe, clips: Iterable[Clip]) -> Frequencies | None:
    """The word weights that the chosen ranker needs. They come from the training captions alone."""
    if settings.ranker != "agreement":
        return None
    documents = [map(tokenize, clip.captions) for clip in clips if clip.split == "train"]
    if len(documents) < 2 or not SPECS[recipe.captioner.backend].trains:
        return EVEN
    return document_frequencies(documents)


def ranker(settings: Decoding, frequencies: Frequencies | None) -> Ranker:
    if settings.ranker == "likelihood":
        return most_likely
    if frequencies is None:
        raise TypeError("ranking by agreement needs the training captions' frequencies")
    return partial(most_agreed, frequencies=frequencies, share=settings.memory_share)
