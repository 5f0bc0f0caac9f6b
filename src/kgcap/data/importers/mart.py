"""MART's features: `<id>_resnet.npy` for appearance and `<id>_bn.npy` for motion."""

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import h5py
import numpy as np

from kgcap.config.schema import Features
from kgcap.data.datasets.videos import find_files, spellings
from kgcap.data.importers.durations import Length, read_durations
from kgcap.data.importers.names import source_of
from kgcap.data.importers.shard import Unusable, feature_rows, loading, write_features, write_shard
from kgcap.errors import KgcapError

ENDINGS = {"appearance": "_resnet.npy", "motion": "_bn.npy"}
SIZES = {"appearance": 2048, "motion": 1024}
NOMINAL_STEP = 0.5  # seconds
STACK = 6  # frames that the extractor needed for one row
UNLISTED = "_0CqozZun3U"  # ActivityNet's table lacks this video, and MART gives it the nominal step

log = logging.getLogger(__name__)


def find(
    stage: str, settings: Features, videos: Sequence[str]
) -> tuple[dict[str, list[Path]], dict[str, str]]:
    folder, table = source_of(stage, settings.source), source_of(stage, settings.durations, "durations")
    if not folder.is_dir():
        raise KgcapError(
            f"{folder} is not a folder. Set {stage}.source to the folder of <id>{ENDINGS[stage]} files; "
            "unpack MART's archive first."
        )
    files, reasons = find_files(folder, videos, {ENDINGS[stage]}, f"{ENDINGS[stage]} file")
    reasons = _lengths(table, videos)[1] | reasons
    return {video: [path] for video, path in files.items() if video not in reasons}, reasons


def import_shard(
    stage: str,
    settings: Features,
    videos: Mapping[str, Sequence[Path]],
    timed: bool,
    output: Path,
    status_file: Path,
) -> None:
    table = source_of(stage, settings.durations, "durations")
    lengths, reasons = _lengths(table, videos)

    def fill(video: str, group: h5py.Group) -> None:
        if video in reasons:
            raise Unusable(reasons[video])
        path = videos[video][0]
        with loading(path):
            array = np.load(path, mmap_mode="r", allow_pickle=False)
            if not isinstance(array, np.ndarray):
                array.close()
                raise Unusable(f"{path} is an archive of arrays. Save one array with numpy.save.")
            rows = feature_rows(path, array, SIZES[stage])
        length = lengths.get(video)
        step = _step(table, length, len(rows)) if length else NOMINAL_STEP
        seconds = length.seconds if length else len(rows) * step
        if abs(len(rows) * step - seconds) > max(2.0, 0.1 * seconds):
            log.warning("%s covers %.1f s, and %s gives %.1f s", path, len(rows) * step, table, seconds)
            seconds = min(seconds, len(rows) * step)  # so that a clip past the last row is reported
        write_features(group, settings, rows, step, seconds)

    write_shard(stage, settings, videos, fill, output, status_file)


def _lengths(table: Path, videos: Iterable[str]) -> tuple[dict[str, Length], dict[str, str]]:
    lengths, reasons = read_durations(table, videos)
    return lengths, {video: why for video, why in reasons.items() if UNLISTED not in spellings(video)}


def _step(table: Path, length: Length, rows: int) -> float:
    """Seconds between rows. The extractor rounded its stride one way for each of the two datasets."""
    strides = {
        "yc2": math.ceil(length.frames / length.seconds * NOMINAL_STEP),
        "anet": max(int(length.frames / max(int(length.seconds), 1) * NOMINAL_STEP), 1),
    }
    stride = strides.get(table.name.lower().partition("_")[0]) or min(
        strides.values(), key=lambda stride: abs((length.frames - STACK) // stride + 1 - rows)
    )
    return stride * length.seconds / length.frames
