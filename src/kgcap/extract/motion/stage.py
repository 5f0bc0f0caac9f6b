"""The motion stage: one feature for each step of the frames stage, from the frames that follow it."""

import logging
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

import h5py
import numpy as np

from kgcap.config.backends import load_backend
from kgcap.config.schema import Motion
from kgcap.data.media.container import BadVideo
from kgcap.extract.motion.extractor import Extractor
from kgcap.extract.motion.windows import Windows
from kgcap.store.parts import Resume, in_parts, record_problem
from kgcap.store.status import write_status
from kgcap.utils.progress import progress

BATCH = 4
ROWS_IN_CHUNK = 4  # small, since most videos have few rows and a chunk is stored whole

log = logging.getLogger(__name__)


def extract_motion(
    videos: Mapping[str, Path],
    settings: Motion,
    fps: float,
    output: Path,
    status_file: Path,
    resume: Resume | None = None,
) -> None:
    extractor = load_backend("motion", settings)
    made_with = settings.model_dump() | {"fps": fps}
    with in_parts(videos, resume) as parts:
        for video in progress(parts.remaining, "videos"):
            windows = Windows(videos[video], fps, extractor.frames)
            with parts.group(video) as group:
                try:
                    write_motion(group, windows, extractor)
                    group["times"] = np.arange(len(group["features"])) / fps
                    group.attrs["duration"] = windows.duration
                except BadVideo as error:
                    log.warning("skipping %s: %s", video, error)
                    record_problem(group, error)
        parts.join(output, "motion", made_with)
        write_status(status_file, made_with, parts.status())


def write_motion(group: h5py.Group, windows: Windows, extractor: Extractor) -> None:
    """A batch never spans two videos, so a video's features do not depend on its neighbours in the shard."""
    width = extractor.width
    features = group.create_dataset(
        "features", (0, width), np.float32, maxshape=(None, width), chunks=(ROWS_IN_CHUNK, width)
    )
    prepared = ((extractor.prepare(window), steps) for window, steps in progress(windows, "windows"))
    while batch := list(islice(prepared, BATCH)):
        inputs, repeats = zip(*batch, strict=True)
        for feature, steps in zip(extractor.embed(inputs), repeats, strict=True):
            features.resize(len(features) + steps, axis=0)
            features[-steps:] = feature
