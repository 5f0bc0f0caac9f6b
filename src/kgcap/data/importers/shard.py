"""What the importers of arrays share: checks on one video's numbers, and the loop over a shard."""

import logging
import math
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from kgcap.config.keys import keyed
from kgcap.config.schema import Appearance, Features
from kgcap.config.sections import Section
from kgcap.errors import KgcapError
from kgcap.store.arrays import create_arrays, group_name
from kgcap.store.status import Status, write_status
from kgcap.utils.progress import progress
from kgcap.utils.spacing import evenly

MAX_VALUES = 1 << 28  # in one array of one video: 1 GB as float32
SAMPLE = 25  # the feature size of a source is the commonest among its first so many videos
UNKNOWN_SECONDS = 24 * 3600.0  # in a status, which takes finite lengths only; no clip starts after it

# What NumPy, h5py and zipfile raise for a damaged file.
_DAMAGE = (OSError, EOFError, ValueError, KeyError, RuntimeError, TokenError, zipfile.BadZipFile, zlib.error)

log = logging.getLogger(__name__)


class Unusable(KgcapError):
    """One video's data cannot be used. The rest of its shard goes on."""


@contextmanager
def loading(place: object) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if "pickle" in str(error) or "Python objects" in str(error):
            raise Unusable(
                f"{place} is pickled or not NumPy's, and pickles are never loaded. "
                "Save plain arrays of numbers or of text."
            ) from error
        raise Unusable(f"Cannot read {place}: {error}. Download or copy it again.") from error


def open_hdf5(path: Path, key: str) -> h5py.File:
    if path.is_dir():
        raise KgcapError(f"{path} is a folder. Set {key} to one HDF5 file that holds all the videos.")
    try:
        return h5py.File(path, "r", locking=False)
    except OSError as error:
        raise KgcapError(
            f"{path} is cut short or not HDF5 ({error}). Copy it again, or set {key} to an HDF5 file."
        ) from error


def check_size(place: object, shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MAX_VALUES:
        raise Unusable(f"{place} has shape {shape}, over {MAX_VALUES:,} values. Save fewer frames.")


def finite(place: object, array: Any, dtype: type[np.floating] = np.float32) -> NDArray[Any]:
    """Read an array, which may still be on disk, as floating-point numbers."""
    if array.dtype.kind not in "fiu":
        raise Unusable(f"{place} holds values of type {array.dtype}. Save numbers.")
    check_size(place, array.shape)
    with np.errstate(over="ignore"):
        values = np.array(array[()], dtype)
    if not np.isfinite(values).all():
        raise Unusable(f"{place} holds NaN or infinite values. Extract it again.")
    return values


def feature_rows(place: object, array: Any, size: int) -> NDArray[np.float32]:
    """(steps, size), from that shape or from a single vector."""
    if not array.shape or len(array.shape) > 2 or array.shape[-1] != size or not array.shape[0]:
        raise Unusable(
            f"{place} has shape {array.shape}, where (steps, {size}) with at least one step is expected. "
            "Extract it again like the other videos."
        )
    return finite(place, array).reshape(-1, size)


def commonest(sizes: Iterable[int]) -> int | None:
    return next((size for size, _ in Counter(sizes).most_common(1)), None)


def mark_untimed(group: h5py.Group) -> None:
    """The group's `times` only count its steps, which are spread over a video of unknown length."""
    group.attrs.update(duration=np.inf, timed=False)


def write_features(
    group: h5py.Group, settings: Features, rows: NDArray[np.float32], step: float | None, duration: float
) -> None:
    kept = evenly(len(rows), settings.frames_per_video if isinstance(settings, Appearance) else None)
    group["features"] = rows[kept]
    if step is None:
        group["times"] = np.arange(len(kept), dtype=np.float64)
        mark_untimed(group)
    else:
        group["times"] = kept * step
        group.attrs["duration"] = duration


def write_shard(
    stage: str,
    settings: Section,
    videos: Iterable[str],
    fill: Callable[[str, h5py.Group], None],
    output: Path,
    status_file: Path,
) -> None:
    """`fill` writes a video's group with its `duration`, or raises Unusable."""
    status, stated = Status(), keyed(stage, settings.model_dump())
    with create_arrays(output, stage, stated) as file:
        for video in progress(videos, "videos"):
            group = file.create_group(group_name(video))
            try:
                fill(video, group)
                duration = float(group.attrs["duration"])
                status.seconds[video] = duration if math.isfinite(duration) else UNKNOWN_SECONDS
            except Unusable as error:
                log.warning("no %s for %s: %s", stage, video, error)
                status.problems[video] = str(error)
                del file[group_name(video)]
    write_status(status_file, stated, status)
