"""Events in time: their overlap, the ActivityNet challenge's detection rates, and SODA's matching."""

import numpy as np

from kgcap.metrics.ngrams import Floats

THRESHOLDS = (0.3, 0.5, 0.7, 0.9)
# The authors' scripts add this to the union, so an overlap of exactly a threshold falls short of it.
UNION_FLOOR = 1e-8


def overlaps(predicted: Floats, annotated: Floats) -> Floats:
    """The tIoU of each predicted span, by row, with each annotated one. A span is a start and an end."""
    starts, ends = predicted[:, :1], predicted[:, 1:]
    shared = np.minimum(ends, annotated[:, 1]) - np.maximum(starts, annotated[:, 0])
    union = np.maximum(ends, annotated[:, 1]) - np.minimum(starts, annotated[:, 0])
    return np.divide(shared, union + UNION_FLOOR, out=np.zeros_like(shared), where=shared > 0)


def detection(tiou: Floats, threshold: float) -> tuple[float, float]:
    """The shares of predicted and of annotated events that overlap one of the other kind by more."""
    found = tiou > threshold
    return float(found.any(axis=1).mean()), float(found.any(axis=0).mean())


def soda(gains: Floats) -> float:
    """The F-measure of the best one-to-one matching that keeps the order of events (Fujita et al. 2020).

    `gains` has a row for each predicted event and a column for each annotated one, both in order of time.
    """
    best = np.zeros(gains.shape[1] + 1)  # of the rows so far, with none, one, ... of the columns
    for row in gains:
        best[1:] = np.maximum.accumulate(np.maximum(best[1:], best[:-1] + row))
    return float(2 * best[-1] / sum(gains.shape))
