"""Data that belongs to a video's clips and not to its timeline. The group lists the clips' spans."""

from collections.abc import Sequence

import h5py
import numpy as np

Span = Sequence[float | None]  # start and end


def write_spans(group: h5py.Group, spans: Sequence[Span]) -> None:
    group["spans"] = [_bounds(*span) for span in spans]


def span_index(group: h5py.Group, start: float | None, end: float | None) -> int | None:
    """None if the group has nothing for this clip."""
    return next(iter(np.flatnonzero((group["spans"][:] == _bounds(start, end)).all(axis=1)).tolist()), None)


def _bounds(start: float | None, end: float | None) -> tuple[float, float]:
    return start or 0.0, np.inf if end is None else end
