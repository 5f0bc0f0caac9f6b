"""Thinning a video's sampled moments."""

import numpy as np
from numpy.typing import NDArray


def middles(count: int, parts: int) -> NDArray[np.int64]:
    """The middle of each equal part of range(count). Some repeat if there are more parts than that."""
    return (2 * np.arange(parts) + 1) * count // (2 * parts)


def evenly(count: int, limit: int | None) -> NDArray[np.int64]:
    """At most `limit` of range(count), evenly spread."""
    if limit is None or count <= limit:
        return np.arange(count)
    return middles(count, limit)
