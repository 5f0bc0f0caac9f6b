"""The stage of an input that a captioner brings with it: features on each video's timeline."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import ArrayLike

from kgcap.config.backends import load_backend
from kgcap.config.sections import Chosen
from kgcap.data.media.container import BadVideo
from kgcap.data.media.video import SampledVideo
from kgcap.errors import KgcapError
from kgcap.store.parts import Resume, in_parts, record_problem
from kgcap.store.status import write_status
from kgcap.utils.progress import progress

Extractor = Callable[[Path], tuple[ArrayLike, ArrayLike]]

log = logging.getLogger(__name__)


def extract_input(
    videos: Mapping[str, Path],
    name: str,
    settings: Chosen,
    output: Path,
    status_file: Path,
    resume: Resume | None = None,
) -> None:
    extractor = load_backend(name, settings)
    with in_parts(videos, resume) as parts:
        for video in progress(parts.remaining, "videos"):
            with parts.group(video) as group:
                try:
                    group.attrs["duration"] = SampledVideo(videos[video], 1, 1).measure()
                    write_timeline(group, name, extractor, videos[video])
                except BadVideo as error:
                    log.warning("skipping %s: %s", video, error)
                    record_problem(group, error)
        parts.join(output, name, settings.model_dump())
        write_status(status_file, settings.model_dump(), parts.status())


def write_timeline(group: h5py.Group, name: str, extractor: Extractor, video: Path) -> None:
    found = extractor(video)
    times, features = np.asarray(found[0], np.float64), np.asarray(found[1], np.float32)
    if not features.size:
        raise BadVideo(f"{video} gives no {name}.")
    if features.ndim != 2 or times.shape != features.shape[:1] or not (np.diff(times) >= 0).all():
        raise KgcapError(
            f"The {name} of {video} has times of shape {times.shape} and features of shape {features.shape}. "
            "Make its back end return rising times, and a row of features for each."
        )
    if not np.isfinite(features).all():
        raise BadVideo(f"The {name} of {video} is not finite.")
    group["times"], group["features"] = times, features
