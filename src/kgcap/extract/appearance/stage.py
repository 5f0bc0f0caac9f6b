"""The appearance stage: one feature for each sampled frame."""

from pathlib import Path

import numpy as np

from kgcap.config.backends import load_backend
from kgcap.config.schema import Appearance
from kgcap.extract.frame_runner import run_on_videos, videos_at_once
from kgcap.store.arrays import Shards
from kgcap.store.parts import Resume, in_parts

BATCH = 16


def extract_appearance(
    frames: Path, settings: Appearance, output: Path, resume: Resume | None = None
) -> None:
    embed = load_backend("appearance", settings)
    shard = Shards([frames], "frames")
    with in_parts(shard, resume) as parts:
        threads = videos_at_once(settings.precision)
        videos = run_on_videos(embed, shard, settings.frames_per_video, BATCH, parts, threads)
        for group, times, batches in videos:
            group["times"], group["features"] = times, np.concatenate(batches)
        parts.join(output, "appearance", settings.model_dump())
