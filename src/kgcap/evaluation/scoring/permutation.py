"""The paired permutation test, and Holm's correction for several tests."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from kgcap.metrics.ngrams import Floats

PERMUTATIONS = 9999
EXACT = 16  # with at most this many videos that differ, every permutation is tried
TIE = 1e-9  # scores closer than this differ by rounding alone
_CELLS = 1 << 18  # of the swaps that are held at once


def paired_p(first: Floats, second: Floats, from_sums: Callable[[Floats], Floats]) -> float:
    """How often swapping the two systems on some videos moves their scores as far apart, either way.

    Each has the shape (seeds, videos, counts), and a single seed stands against each of the other's.
    """
    gaps = second - first
    gaps = gaps[:, gaps.any(axis=(0, 2))]
    ours, theirs = first.sum(axis=1, keepdims=True), second.sum(axis=1, keepdims=True)

    def distances(swaps: Floats) -> Floats:
        moved = swaps @ gaps
        # Rounding must not take a sum below zero, where a root of it is undefined.
        scores = [from_sums(np.maximum(sums, 0)) for sums in (ours + moved, theirs - moved)]
        return np.abs((scores[0] - scores[1]).mean(axis=0))

    observed = distances(np.zeros((1, gaps.shape[1])))[0]
    # A tie counts against an effect, and so does a score that is undefined.
    return float(np.concatenate([~(distances(own) < observed - TIE) for own in _swaps(gaps.shape[1])]).mean())


def holm(values: Sequence[float]) -> list[float]:
    """Each p, raised so that all the tests together raise a false alarm no more often than one would."""
    order, raised = np.argsort(values), np.empty(len(values))
    raised[order] = np.maximum.accumulate(np.sort(values) * np.arange(len(values), 0, -1))
    return np.minimum(raised, 1).tolist()


def _swaps(videos: int) -> Iterator[Floats]:
    """Rows with a 1 for each swapped video. The first swaps none, so that no p is below its share."""
    if videos <= EXACT:
        # Swapping all the other videos instead gives the same distance, so the last one can stay.
        yield (np.arange(1 << max(videos - 1, 0))[:, None] >> np.arange(videos) & 1).astype(float)
        return
    yield np.zeros((1, videos))
    random, step = np.random.default_rng(videos), max(_CELLS // videos, 1)
    for done in range(0, PERMUTATIONS, step):
        packed = random.integers(256, size=(min(step, PERMUTATIONS - done), videos // 8 + 1), dtype=np.uint8)
        yield np.unpackbits(packed, axis=1, count=videos).astype(float)
