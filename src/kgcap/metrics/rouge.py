"""ROUGE-L (Lin 2004), from the best precision and the best recall among an item's references."""

from collections.abc import Mapping, Sequence

import numpy as np

from kgcap.metrics.ngrams import Floats, Tokens

RECALL_WEIGHT = 1.2**2


def statistics(candidates: Sequence[Tokens], references: Sequence[Sequence[Tokens]]) -> Floats:
    """Return each item's F-measure."""
    return np.array([_f_measure(*item) for item in zip(candidates, references, strict=True)])


def aggregate(rows: Floats) -> float:
    return 100 * float(rows.mean())


def _f_measure(candidate: Tokens, references: Sequence[Tokens]) -> float:
    if not candidate:
        # coco-caption takes empty text for one empty word, which an empty reference then matches.
        return float(not all(references))
    places: dict[str, int] = {}
    for place, word in enumerate(candidate):
        places[word] = places.get(word, 0) | 1 << place
    common = [_common_length(places, len(candidate), reference) for reference in references]
    if not any(common):
        return 0.0
    precision = max(common) / len(candidate)
    recall = max(length / len(words) for length, words in zip(common, references, strict=True) if length)
    return (1 + RECALL_WEIGHT) * precision * recall / (recall + RECALL_WEIGHT * precision)


def _common_length(places: Mapping[str, int], length: int, reference: Tokens) -> int:
    """Return the length of the longest common subsequence.

    One integer holds a whole row of the usual table: a bit is 0 where the row steps up by one.
    """
    row = everywhere = (1 << length) - 1
    for word in reference:
        if word in places:
            hits = row & places[word]
            row = (row + hits) | (row - hits)
    return length - (row & everywhere).bit_count()
