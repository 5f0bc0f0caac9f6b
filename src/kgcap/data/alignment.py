"""What of a video's timeline belongs to a clip. No extractor imports this, or reruns for it."""

from collections.abc import Iterable, Iterator

import h5py
import numpy as np
from numpy.typing import NDArray

from kgcap.store.spans import span_index
from kgcap.store.transcripts import Segment


def within(times: NDArray[np.float64], start: float | None, end: float | None) -> NDArray[np.int64]:
    """Indices of the sorted `times` in [start, end). A span that falls between two gets the closer one."""
    start, end = start or 0.0, np.inf if end is None else end
    first, last = np.searchsorted(times, [start, end])
    if first < last or not len(times):
        return np.arange(first, last)
    return np.abs(times - (start + min(end, max(start, times[-1]))) / 2).argmin(axis=0, keepdims=True)


def timed_words(segment: Segment) -> Iterator[tuple[float, str]]:
    """A segment's words are taken to be evenly spread over it."""
    words = segment.text.split()
    for index, word in enumerate(words):
        yield segment.start + (segment.end - segment.start) * (index + 0.5) / len(words), word


def spoken(segments: Iterable[Segment], start: float | None, end: float | None) -> str:
    """What is said between two times."""
    start, end = start or 0.0, float("inf") if end is None else end
    return " ".join(
        word
        for segment in segments
        if segment.end >= start and segment.start < end
        for time, word in timed_words(segment)
        if start <= time < end
    )


def region_frames(regions: h5py.Group, start: float | None, end: float | None) -> NDArray[np.int64]:
    """A clip's frames. Spoken objects are events, so a clip without one does not take the closest."""
    if "spans" in regions:  # predicted concepts, which are one frame for each clip
        index = span_index(regions, start, end)
        return np.array([] if index is None else [index], np.int64)
    times = regions["times"][:]
    if regions.attrs.get("events"):
        return np.flatnonzero((times >= (start or 0.0)) & (times < (np.inf if end is None else end)))
    return within(times, start, end)


def clip_labels(regions: h5py.Group, start: float | None, end: float | None) -> list[str]:
    """The distinct labels of a clip's regions."""
    frames = region_frames(regions, start, end)
    if not len(frames):
        return []
    first, last = np.searchsorted(regions["frame"][:], [frames[0], frames[-1] + 1])
    return sorted(set(regions["labels"].asstr()[first:last]))


def aligned(steps: NDArray[np.int64], lead: h5py.Group, other: h5py.Group) -> NDArray[np.int64]:
    """The row of `other` closest to each of these rows of `lead`: in time, or else in share of the video."""
    times = other["times"][:]
    if not (lead.attrs.get("timed", True) and other.attrs.get("timed", True)):
        return (2 * steps + 1) * len(times) // (2 * len(lead["times"]))
    return np.searchsorted((times[:-1] + times[1:]) / 2, lead["times"][:][steps])
