"""One video's region arrays, checked and brought into frames of detections."""

import math
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgcap.data.importers.shard import Unusable, check_size, finite
from kgcap.errors import KgcapError
from kgcap.store.regions import Detections

REQUIRED = ("features", "labels")
SCALARS = ("width", "height", "duration")
OPTIONAL = ("times", "frame", "scores", "boxes", *SCALARS)
MAX_FRAMES = 1 << 18
OVERHANG = 0.5  # a box this far outside the frame, as a share of it, is in other units

Array = NDArray[Any]


class Timeline(NamedTuple):
    times: Array | None
    frames: list[Detections]
    duration: float | None


class _Arrays:
    """Reads an array only if it has the expected shape."""

    def __init__(self, place: str, arrays: Mapping[str, Any]) -> None:
        self.place, self._names = place, set(arrays)
        self._get = cache(arrays.__getitem__)  # an .npz file unpacks an array each time it is asked
        absent = [name for name in REQUIRED + OPTIONAL if name not in arrays]
        for name in sorted(self._names - {*REQUIRED, *OPTIONAL}):
            meant = [other for other in absent if name.startswith(other)]
            if meant := meant or get_close_matches(name.lower(), absent, cutoff=0.8):
                raise Unusable(f"{place} has {name!r}. Rename it {meant[0]!r} if it is that, or remove it.")
        if absent and absent[0] in REQUIRED:
            raise Unusable(f"{place} has no {absent[0]!r}. Save `features` and `labels` for each video.")

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def shape(self, name: str) -> tuple[int, ...]:
        return tuple(getattr(self._get(name), "shape", None) or ())

    def stored(self, name: str, shape: tuple[int, ...]) -> Any:
        array = self._get(name)
        if not hasattr(array, "shape") or (array.shape != shape and (array.size or all(shape))):
            raise self.fault(name, f"has shape {self.shape(name)}, where {shape} is expected. Correct it")
        check_size(f"`{name}` of {self.place}", shape)
        return array

    def numbers(self, name: str, shape: tuple[int, ...], dtype: type[np.floating] = np.float64) -> Array:
        return finite(f"`{name}` of {self.place}", self.stored(name, shape), dtype).reshape(shape)

    def indexes(self, name: str, shape: tuple[int, ...], lowest: int, count: int, into: str) -> Array:
        values = self.numbers(name, shape).ravel()
        if (wrong := values[(values < lowest) | (values >= count) | (values % 1 != 0)]).size:
            raise self.fault(name, f"holds {wrong[0]:g}. Give indexes from 0 to {count - 1} into {into}")
        return values.astype(np.int64)

    def positive(self, name: str) -> float:
        if (value := float(self.numbers(name, ()))) <= 0:
            raise self.fault(name, f"is {value:g}. Give a number above 0")
        return value

    def fault(self, name: str, complaint: str) -> Unusable:
        return Unusable(f"`{name}` of {self.place} {complaint}.")


def read_timeline(
    place: str, stored: Mapping[str, Any], size: int, classes: Sequence[str] | None, per_frame: int
) -> Timeline:
    """Keep the best region of each of a frame's top `per_frame` labels. There is at least one frame."""
    arrays = _Arrays(place, stored)
    shape = (0, size) if arrays.shape("features") == (0,) else arrays.shape("features")
    if len(shape) not in (2, 3):
        raise arrays.fault("features", f"has shape {shape}. Give (regions, size) or (frames, regions, size)")
    each = shape[:-1]
    features = arrays.numbers("features", (*each, size), np.float32).reshape(-1, size)
    labels = _labels(arrays, each, classes)
    scores = arrays.numbers("scores", each, np.float32).ravel() if "scores" in arrays else None
    boxes = _boxes(arrays, each)
    frame, count, times = _frames(arrays, each)
    best: list[dict[str, int]] = [{} for _ in range(max(count, 1))]
    for row in range(len(labels)) if scores is None else np.argsort(-scores, kind="stable").tolist():
        if labels[row] and len(best[frame[row]]) < per_frame:
            best[frame[row]].setdefault(labels[row], row)
    frames = []
    for chosen in best:
        rows = list(chosen.values())
        ranked = 1 / np.arange(1, len(rows) + 1) if scores is None else scores[rows]
        frames.append(Detections(features[rows], boxes[rows], list(chosen), ranked.astype(np.float32)))
    if times is not None:
        order = np.argsort(times, kind="stable")
        times, frames = (times[order], [frames[index] for index in order]) if count else (np.zeros(1), frames)
    return Timeline(times, frames, arrays.positive("duration") if "duration" in arrays else None)


def _labels(arrays: _Arrays, each: tuple[int, ...], classes: Sequence[str] | None) -> list[str]:
    """A label for each row; the empty one marks padding."""
    stored = arrays.stored("labels", each)
    if not stored.size:
        return []
    if stored.dtype.kind in "fiu":
        if classes is None:
            raise KgcapError(
                f"The labels of {arrays.place} are numbers. Set regions.labels to the list of their names."
            )
        indexes = arrays.indexes("labels", each, -1, len(classes), "regions.labels")
        return [classes[index] if index >= 0 else "" for index in indexes]
    labels = stored[()].ravel().tolist()
    try:
        return [(label if isinstance(label, str) else str(label, "utf-8")).strip() for label in labels]
    except (TypeError, UnicodeDecodeError) as error:
        raise arrays.fault("labels", "is neither UTF-8 text nor indexes. Save it as one of them") from error


def _boxes(arrays: _Arrays, each: tuple[int, ...]) -> Array:
    if "boxes" not in arrays:
        return np.tile(np.array([0, 0, 1, 1], np.float32), (math.prod(each), 1))
    boxes = arrays.numbers("boxes", (*each, 4)).reshape(-1, 4)
    if "width" in arrays and "height" in arrays and (boxes > 1 + OVERHANG).any():
        boxes /= [arrays.positive("width"), arrays.positive("height")] * 2
    if (np.abs(boxes - 0.5) > 0.5 + OVERHANG).any() or (boxes[:, 2:] < boxes[:, :2]).any():
        raise arrays.fault(
            "boxes",
            "is not left, top, right and bottom within the frame. Give shares of the frame, or pixels with "
            "`width` and `height`",
        )
    return boxes.clip(0, 1).astype(np.float32)


def _frames(arrays: _Arrays, each: tuple[int, ...]) -> tuple[Array, int, Array | None]:
    """The frame of each row, the number of frames, and their times if they have any."""
    times = None
    if "times" in arrays:
        by_frame = len(each) == 1 and "frame" in arrays
        times = arrays.numbers("times", (arrays.shape("times") or (1,))[:1] if by_frame else each[:1])
        if (times < 0).any():
            raise arrays.fault("times", "has a negative time. Give seconds from the start of the video")
    if len(each) == 2:
        frame, count = np.repeat(np.arange(each[0]), each[1]), each[0]
    elif "frame" in arrays and times is not None:
        frame, count = arrays.indexes("frame", each, 0, len(times), "`times`"), len(times)
    elif "frame" in arrays:
        numbers, frame = np.unique(arrays.numbers("frame", each), return_inverse=True)
        count = len(numbers)
    elif times is not None:
        times, frame = np.unique(times, return_inverse=True)
        count = len(times)
    else:
        frame, count = np.zeros(each, np.int64), 1
    if count > MAX_FRAMES:
        raise Unusable(f"{arrays.place} has {count:,} frames, over {MAX_FRAMES:,}. Save fewer.")
    return frame, count, times
