"""N-gram counts of a whole corpus as flat arrays, shared by BLEU and CIDEr."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

MAX_ORDER = 4

Tokens = Sequence[str]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Counts:
    """One row for each distinct n-gram of each sentence, sorted by sentence and then by n-gram."""

    sentence: Integers
    gram: Integers
    count: Integers


@dataclass(frozen=True)
class Order:
    """The n-grams of one length. An item has one candidate, so a candidate's number is its item's."""

    grams: int  # how many are distinct; they are numbered from 0
    candidates: Counts
    references: Counts
    shared: NDArray[np.intp]  # the rows of `references` whose n-gram the item's candidate has too
    partner: NDArray[np.intp]  # for each of those, the row of `candidates`


@dataclass(frozen=True)
class Corpus:
    candidate_lengths: Integers
    reference_lengths: Integers
    reference_items: Integers  # the item of each reference, ascending
    orders: list[Order]

    def __len__(self) -> int:
        return len(self.candidate_lengths)


def count_ngrams(candidates: Sequence[Tokens], references: Sequence[Sequence[Tokens]]) -> Corpus:
    """Count the 1- to 4-grams of each candidate and of its references."""
    if not candidates or len(candidates) != len(references) or not all(references):
        raise ValueError("Scoring needs at least one candidate, and at least one reference for each.")
    items = len(candidates)
    reference_items = np.repeat(np.arange(items), [len(group) for group in references])
    words, lengths = _number_words([*candidates, *chain.from_iterable(references)])
    sentences = np.repeat(np.arange(len(lengths)), lengths)
    ends = np.cumsum(lengths)[sentences]

    orders = []
    starts, grams = np.arange(len(words)), np.zeros_like(words)
    for offset in range(MAX_ORDER):
        # An n-gram is a shorter one plus a word; numbering the pairs anew keeps the numbers small.
        fits = starts + offset < ends[starts]
        starts = starts[fits]
        distinct, grams = np.unique(grams[fits] * len(words) + words[starts + offset], return_inverse=True)
        orders.append(_tabulate(sentences[starts], grams, max(len(distinct), 1), items, reference_items))
    return Corpus(lengths[:items], lengths[items:], reference_items, orders)


def _number_words(sentences: Sequence[Tokens]) -> tuple[Integers, Integers]:
    """Return all words in a row as numbers, and the length of each sentence."""
    tokens = list(chain.from_iterable(sentences))
    numbers = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
    if any(token.split() != [token] for token in numbers):
        # The tokenizer joins "1 1/2" by a no-break space, at which coco-caption's BLEU and CIDEr cut again.
        return _number_words([" ".join(sentence).split() for sentence in sentences])
    words = np.fromiter(map(numbers.__getitem__, tokens), np.int64, len(tokens))
    return words, np.fromiter(map(len, sentences), np.int64, len(sentences))


def _tabulate(
    sentences: Integers, grams: Integers, size: int, items: int, reference_items: Integers
) -> Order:
    keys, counts = np.unique(sentences * size + grams, return_counts=True)
    sentence, gram = np.divmod(keys, size)
    cut = np.searchsorted(sentence, items)
    references = Counts(sentence[cut:] - items, gram[cut:], counts[cut:])
    wanted = reference_items[references.sentence] * size + references.gram
    rows = np.searchsorted(keys[:cut], wanted)
    shared = np.flatnonzero(np.append(keys[:cut], -1)[rows] == wanted)
    return Order(size, Counts(sentence[:cut], gram[:cut], counts[:cut]), references, shared, rows[shared])
