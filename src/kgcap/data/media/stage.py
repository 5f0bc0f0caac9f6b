"""The frames stage: decode each video of a shard once, for all frame models."""

import logging
from collections.abc import Mapping
from pathlib import Path

from kgcap.config.keys import keyed
from kgcap.config.schema import Frames
from kgcap.data.media.container import BadVideo
from kgcap.data.media.video import SampledVideo
from kgcap.store.frames import append_frames
from kgcap.store.parts import Resume, in_parts, record_problem
from kgcap.store.status import write_status
from kgcap.utils.progress import progress

log = logging.getLogger(__name__)


def sample_frames(
    videos: Mapping[str, Path],
    settings: Frames,
    output: Path,
    status_file: Path,
    resume: Resume | None = None,
) -> None:
    with in_parts(videos, resume) as parts:
        for video in progress(parts.remaining, "videos"):
            pictures = SampledVideo(videos[video], settings.fps, settings.short_side)
            with parts.group(video) as group:
                try:
                    append_frames(group, pictures, settings.fps, settings.jpeg_quality, settings.full_colour)
                    group.attrs["duration"] = pictures.duration
                except BadVideo as error:
                    log.warning("skipping %s: %s", video, error)
                    record_problem(group, error)
        stored = keyed("frames", settings.model_dump())
        parts.join(output, "frames", stored)
        write_status(status_file, stored, parts.status())
