"""The dense frames stage: for CAT, a fixed number of frames spread evenly over each clip."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from PIL import Image

from kgcap.data.media.container import BadVideo
from kgcap.data.media.picture import MAX_SIDE
from kgcap.data.media.video import SampledVideo
from kgcap.store.frames import append_jpegs
from kgcap.store.parts import Resume, in_parts, record_problem
from kgcap.store.spans import Span, write_spans
from kgcap.store.status import write_status
from kgcap.utils.progress import progress

log = logging.getLogger(__name__)


def sample_dense_frames(
    videos: Mapping[str, Path],
    spans: Mapping[str, Sequence[Span]],
    settings: Mapping[str, Any],
    output: Path,
    status_file: Path,
    resume: Resume | None = None,
) -> None:
    """`settings` has `frames`, `size` (the short side) and `jpeg_quality`."""
    with in_parts(spans, resume) as parts:
        for video in progress(parts.remaining, "videos"):
            with parts.group(video) as group:
                try:
                    duration = SampledVideo(videos[video], 1, settings["size"]).measure()
                    sample_clips(group, videos[video], duration, spans[video], **settings)
                except BadVideo as error:
                    log.warning("skipping %s: %s", video, error)
                    record_problem(group, error)
        parts.join(output, "dense_frames", settings)
        write_status(status_file, settings, parts.status())


def sample_clips(
    group: h5py.Group,
    path: Path,
    duration: float,
    spans: Sequence[Span],
    frames: int,
    size: int,
    jpeg_quality: int,
) -> None:
    """Store the pictures at the middles of `frames` equal parts of each span."""
    video = SampledVideo(path, 1, size)
    group.attrs["duration"] = duration
    bounds = np.array([(start or 0, duration if end is None else end) for start, end in spans]).clip(
        0, duration
    )
    moments = bounds[:, :1] + np.diff(bounds) * (np.arange(frames) + 0.5) / frames
    order, rows = np.argsort(moments, axis=None), np.zeros(moments.size, np.int32)

    def distinct() -> Iterator[Image.Image]:
        """A picture that is on screen at several of the moments is stored once."""
        shown, count = None, 0
        for place, picture in zip(order, video.at(moments.ravel()[order], hold_last=True), strict=True):
            if picture is not shown:
                shown, count = picture, count + 1
                scale = size / min(picture.size)
                if scale * max(picture.size) > MAX_SIDE:
                    raise BadVideo(f"{path} is so narrow that it would scale past {MAX_SIDE} pixels. Pad it.")
                yield picture.resize((round(picture.width * scale), round(picture.height * scale)))
            rows[place] = count - 1

    append_jpegs(group, distinct(), jpeg_quality)
    write_spans(group, spans)
    group["rows"] = rows.reshape(moments.shape)
