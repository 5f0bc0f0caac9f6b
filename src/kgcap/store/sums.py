"""Each video's part of a run's scores, in a form that adds up, so that videos can be resampled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgcap.store.arrays import TEXT, create_arrays, open_arrays
from kgcap.store.files import Settings


@dataclass(frozen=True)
class Sums:
    videos: list[str]  # sorted
    columns: dict[str, NDArray[np.float64]]  # by metric, with a row for each video


def by_video(videos: Sequence[str], owners: Sequence[str], rows: NDArray[Any]) -> NDArray[np.float64]:
    """Add up the rows that each video owns."""
    place = {video: index for index, video in enumerate(videos)}
    sums = np.zeros((len(videos), rows.shape[1]))
    np.add.at(sums, [place[owner] for owner in owners], rows)
    return sums


def joined(parts: Sequence[Sums]) -> Sums:
    """Of parts that share no video, with the columns that all have."""
    videos = [video for part in parts for video in part.videos]
    order = sorted(range(len(videos)), key=videos.__getitem__)
    names = [name for name in parts[0].columns if all(name in part.columns for part in parts)]
    return Sums(
        sorted(videos), {name: np.vstack([own.columns[name] for own in parts])[order] for name in names}
    )


def write_sums(path: Path, settings: Settings, levels: Mapping[str, Sums]) -> None:
    with create_arrays(path, "sums", settings) as file:
        for level, sums in levels.items():
            file.create_dataset(f"{level}/videos", data=sums.videos, dtype=TEXT)
            for name, rows in sums.columns.items():
                file[f"{level}/{name}"] = rows


def read_sums(path: Path, level: str) -> Sums:
    with open_arrays(path, "sums") as file:
        group = file[level]
        return Sums(
            list(group["videos"].asstr()[:]), {name: group[name][:] for name in group if name != "videos"}
        )
