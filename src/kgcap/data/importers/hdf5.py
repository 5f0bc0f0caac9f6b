"""Appearance or motion features from an HDF5 file with a dataset for each video."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

import h5py

from kgcap.config.schema import Features
from kgcap.data.importers.names import match_names, source_of
from kgcap.data.importers.shard import (
    SAMPLE,
    Unusable,
    commonest,
    feature_rows,
    loading,
    open_hdf5,
    write_features,
    write_shard,
)
from kgcap.errors import KgcapError


def find(
    stage: str, settings: Features, videos: Sequence[str]
) -> tuple[dict[str, list[Path]], dict[str, str]]:
    source = source_of(stage, settings.source)
    with open_hdf5(source, f"{stage}.source") as file:
        _feature_size(stage, source, file)
        keys, reasons = match_names(source, {key: key for key in file}, videos, "dataset")
    return {video: [source] for video in keys}, reasons


def import_shard(
    stage: str,
    settings: Features,
    videos: Mapping[str, Sequence[Path]],
    timed: bool,
    output: Path,
    status_file: Path,
) -> None:
    source = source_of(stage, settings.source)
    if timed and settings.step is None:
        raise KgcapError(
            f"The clips have start and end times, and the rows of {source} have none. "
            f"Set {stage}.step to the seconds between two rows."
        )
    with open_hdf5(source, f"{stage}.source") as file:
        size = _feature_size(stage, source, file)
        keys, reasons = match_names(source, {key: key for key in file}, videos, "dataset")

        def fill(video: str, group: h5py.Group) -> None:
            if video in reasons:
                raise Unusable(reasons[video])
            place = f"{keys[video]!r} in {source}"
            with loading(place):
                dataset = file[keys[video]]
                if not isinstance(dataset, h5py.Dataset):
                    raise Unusable(f"{place} is not a dataset. Save the video's features under that name.")
                rows = feature_rows(place, dataset, size)
            if timed and dataset.ndim == 1:
                raise KgcapError(
                    f"The clips have start and end times, and {place} is one vector for the whole video. "
                    f"Set {stage}.source to features with a row for each step."
                )
            step = settings.step if dataset.ndim == 2 else None
            write_features(group, settings, rows, step, len(rows) * (step or math.inf))

        write_shard(stage, settings, videos, fill, output, status_file)


def _feature_size(stage: str, source: Path, file: h5py.File) -> int:
    """The same for every shard, whichever videos it has."""
    with loading(source):
        shapes = [getattr(file.get(key), "shape", None) for key in islice(file, SAMPLE)]
    size = commonest(shape[-1] for shape in shapes if shape and len(shape) <= 2 and shape[-1])
    if size is None:
        raise KgcapError(
            f"{source} does not start with datasets of shape (steps, size) or (size,). "
            f"Set {stage}.source to a file with one at the top level for each video."
        )
    return size
