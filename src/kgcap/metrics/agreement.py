"""CIDEr-D of each of a few sentences against each of others, with word weights from another corpus."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, count, repeat
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgcap.metrics.cider import LENGTH_SIGMA
from kgcap.metrics.ngrams import MAX_ORDER, Floats, Integers, Tokens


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
    everyone, first = [*sentences, *references], len(sentences)
    grams, rows, orders = _occurrences(everyone)
    total, number_of = len(grams), dict(zip(grams, count()))
    numbers = np.fromiter(map(number_of.get, grams), int, total)
    documents = np.fromiter(map(frequencies.counts.get, grams, repeat(1)), int, total)
    by_gram = np.argsort(keys := rows * total + numbers, kind="stable")
    rows, orders, numbers, documents = (part[by_gram] for part in (rows, orders, numbers, documents))
    _, starts, counts = np.unique(keys[by_gram], return_index=True, return_counts=True)
    # A sentence's second use of an n-gram has a column of its own, so one counts as often as both have it.
    columns = numbers + total * (np.arange(total) - starts.repeat(counts))
    times, squares = counts.repeat(counts), np.log(frequencies.documents / documents) ** 2
    vectors = rows * MAX_ORDER + orders
    lengths = np.sqrt(np.bincount(vectors, times * squares))[vectors]
    values = np.divide(
        np.where(rows < first, squares, times), lengths, out=np.zeros(total), where=lengths > 0
    )
    table = csr_array((values, (rows, columns)), (len(everyone), columns.max(initial=0) + 1))
    similarity = (table[:first] @ table[first:].T).toarray()
    sizes = np.maximum([len(words) for words in everyone], 1)
    gaps = sizes[:first, None] - sizes[first:]
    return 10 / MAX_ORDER * similarity * np.exp(-(gaps**2) / (2 * LENGTH_SIGMA**2))


def _occurrences(sentences: Sequence[Tokens]) -> tuple[list[str], Integers, Integers]:
    """Every n-gram, with its sentence and its order."""
    words, sizes = list(chain.from_iterable(sentences)), np.array([len(own) for own in sentences], int)
    rows = np.arange(len(sizes)).repeat(sizes)
    fits = sizes.cumsum()[rows] - np.arange(len(words)) > np.arange(MAX_ORDER)[:, None]
    grams = (compress(_grams(words, order), fits[order].tolist()) for order in range(MAX_ORDER))
    orders, places = fits.nonzero()
    return list(chain.from_iterable(grams)), rows[places], orders


def _grams(words: Tokens, order: int) -> Iterator[str]:
    """`order` counts from 0."""
    return map(" ".join, zip(*(words[start:] for start in range(order + 1)), strict=False))
