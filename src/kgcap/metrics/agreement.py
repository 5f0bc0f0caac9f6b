"""CIDEr-D of each of a few sentences against each of others, with word weights from another corpus."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgcap.metrics.cider import LENGTH_SIGMA
from kgcap.metrics.ngrams import MAX_ORDER, Floats, Tokens


class Frequencies(NamedTuple):
    documents: int
    counts: Mapping[str, int]  # of the n-grams in two documents or more; CIDEr-D takes any other to be in one


def document_frequencies(documents: Sequence[Iterable[Tokens]]) -> Frequencies:
    """A document is the sentences of one clip."""
    counts: Counter[str] = Counter()
    for sentences in documents:
        counts.update(
            {gram for words in sentences for order in range(MAX_ORDER) for gram in _grams(words, order)}
        )
    return Frequencies(len(documents), {gram: counts[gram] for gram in sorted(counts) if counts[gram] > 1})


def pairwise_cider(
    sentences: Sequence[Tokens], references: Sequence[Tokens], frequencies: Frequencies
) -> Floats:
    """Each sentence's score, from 0 to 10, in its row, against the one reference of each column."""
    similarity, first = np.zeros((len(sentences), len(references))), len(sentences)
    for order in range(MAX_ORDER):
        grams, counts = _count([*sentences, *references], order)
        squares = np.log([frequencies.documents / frequencies.counts.get(gram, 1) for gram in grams]) ** 2
        lengths, ours, theirs = np.sqrt(counts.power(2) @ squares), counts[:first], counts[first:]
        dots = np.zeros_like(similarity)
        for times in range(int(ours.data.max(initial=0))):  # an n-gram counts as often as both have it
            dots += ((ours > times).multiply(squares) @ theirs.multiply(theirs > times).T).toarray()
        similarity += np.divide(dots, np.outer(lengths[:first], lengths[first:]), out=dots, where=dots > 0)
    sizes = np.maximum([len(words) for words in [*sentences, *references]], 1)
    gaps = sizes[:first, None] - sizes[first:]
    return 10 / MAX_ORDER * similarity * np.exp(-(gaps**2) / (2 * LENGTH_SIGMA**2))


def _count(sentences: Sequence[Tokens], order: int) -> tuple[list[str], Any]:
    """The n-grams, and how often each sentence has each."""
    column_of: dict[str, int] = {}
    places = [
        (row, column_of.setdefault(gram, len(column_of)))
        for row, words in enumerate(sentences)
        for gram in _grams(words, order)
    ]
    rows, columns = np.array(places, int).reshape(-1, 2).T
    return list(column_of), csr_array((np.ones(len(rows)), (rows, columns)), (len(sentences), len(column_of)))


def _grams(words: Tokens, order: int) -> Iterator[str]:
    """`order` counts from 0."""
    return (" ".join(words[start : start + order + 1]) for start in range(len(words) - order))
