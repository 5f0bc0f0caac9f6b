"""Region features with labels, from an HDF5 group or an .npz file for each video."""

import os
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from kgcap.config.schema import Regions
from kgcap.data.datasets.videos import find_files
from kgcap.data.delimited import line_error, read_lines
from kgcap.data.importers.names import match_names, source_of
from kgcap.data.importers.region_arrays import SCALARS, read_timeline
from kgcap.data.importers.shard import (
    MAX_VALUES,
    SAMPLE,
    Unusable,
    commonest,
    loading,
    mark_untimed,
    open_hdf5,
    write_shard,
)
from kgcap.errors import KgcapError
from kgcap.store.regions import write_regions
from kgcap.utils.spacing import evenly

_NOT_A_LABEL = re.compile(r'[][{}"\t]|^#|^[01][\s,:;.]|[,:;]\s*\d+$')  # JSON, a comment, a numbered list


def find(
    stage: str, settings: Regions, videos: Sequence[str]
) -> tuple[dict[str, list[Path]], dict[str, str]]:
    source = source_of(stage, settings.source)
    _read_classes(settings.labels)
    if source.is_dir():
        files, reasons = find_files(source, videos, {".npz"}, ".npz file")
        return {video: [path] for video, path in files.items()}, reasons
    _feature_size(source)
    keys, reasons = _find_groups(source, videos)
    return {video: [source] for video in keys}, reasons


def import_shard(
    stage: str,
    settings: Regions,
    videos: Mapping[str, Sequence[Path]],
    timed: bool,
    output: Path,
    status_file: Path,
) -> None:
    source = source_of(stage, settings.source)
    classes, size = _read_classes(settings.labels), _feature_size(source)
    keys, reasons = ({}, {}) if source.is_dir() else _find_groups(source, list(videos))

    def fill(video: str, group: h5py.Group) -> None:
        if video in reasons:
            raise Unusable(reasons[video])
        with _arrays(videos[video][0], keys.get(video)) as (place, arrays):
            times, frames, duration = read_timeline(place, arrays, size, classes, settings.per_frame)
        if timed and times is None and any(frame.labels for frame in frames):
            raise KgcapError(
                f"The clips have start and end times, and the regions of {place} have none. "
                "Add `times`, in seconds from the start of the video."
            )
        kept = evenly(len(frames), settings.frames_per_video)
        frames = [frames[index] for index in kept]
        if times is None:
            write_regions(group, np.arange(len(kept), dtype=np.float64), frames)
            mark_untimed(group)
        else:
            write_regions(group, times[kept], frames)
            group.attrs["duration"] = duration or np.inf

    write_shard(stage, settings, videos, fill, output, status_file)


def _find_groups(source: Path, videos: Sequence[str]) -> tuple[dict[str, str], dict[str, str]]:
    with open_hdf5(source, "regions.source") as file, loading(source):
        return match_names(source, {key: key for key in file}, videos, "group")


@contextmanager
def _arrays(path: Path, key: str | None) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Yield what to call a video's data in a message, and its arrays: an .npz file's, or a group's."""
    if key is None:
        with loading(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > 8 * MAX_VALUES:
                    raise Unusable(f"{path} unpacks to over {8 * MAX_VALUES >> 30} GB. Save fewer frames.")
            with np.load(path, allow_pickle=False) as file:
                yield str(path), file
        return
    place = f"{key!r} in {path}"
    with loading(place), h5py.File(path, "r", locking=False) as file:
        group = file[key]
        if not isinstance(group, h5py.Group):
            raise Unusable(f"{place} is not a group. Save `features` and `labels` in a group for each video.")
        yield (
            place,
            {name: np.asarray(group.attrs[name]) for name in SCALARS if name in group.attrs} | dict(group),
        )


def _feature_size(source: Path) -> int:
    """The same for every shard, whichever videos it has."""
    entries: list[tuple[Path, str | None]]
    if source.is_dir():
        entries = [(path, None) for path in islice(_npz_files(source), SAMPLE)]
    else:
        with open_hdf5(source, "regions.source") as file, loading(source):
            entries = [(source, key) for key in islice(file, SAMPLE)]
    shapes: list[tuple[int, ...]] = []
    for path, key in entries:
        with suppress(Unusable), _arrays(path, key) as (_, arrays):
            shapes.append(getattr(arrays["features"], "shape", None) or ())
    size = commonest(shape[-1] for shape in shapes if len(shape) in (2, 3) and shape[-1])
    if size is None:
        raise KgcapError(
            f"None of the first videos in {source} has `features` of shape (regions, size) or (frames, "
            "regions, size). Set regions.source to an HDF5 file with a group for each video, or to a folder "
            "of <id>.npz files; see docs/reference.md."
        )
    return size


def _npz_files(folder: Path) -> Iterator[Path]:
    for parent, children, names in os.walk(folder, followlinks=True):
        children.sort()
        for name in sorted(names):
            if name.lower().endswith(".npz") and not name.startswith("."):
                yield Path(parent, name)


def _read_classes(labels: str | None) -> list[str] | None:
    if labels is None:
        return None
    path = Path(labels)
    classes = [name.strip() for name in "".join(read_lines(path)).rstrip().split("\n")]
    for line, name in enumerate(classes, 1):
        if not name or _NOT_A_LABEL.search(name):
            raise line_error(
                path,
                line,
                f"{name!r:.80} is not a bare label. Give one on each line, with no blank lines, numbers, "
                "quotes or comments: the first line is index 0.",
            )
    return classes
