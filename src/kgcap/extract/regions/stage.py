"""The regions stage: the best box of each of the top classes in each sampled frame."""

from pathlib import Path

from kgcap.config.backends import load_backend
from kgcap.config.keys import keyed
from kgcap.config.schema import Regions
from kgcap.extract.frame_runner import run_on_videos, videos_at_once
from kgcap.store.arrays import Shards
from kgcap.store.parts import Resume, in_parts
from kgcap.store.regions import write_regions

BATCH = 4


def extract_regions(frames: Path, settings: Regions, output: Path, resume: Resume | None = None) -> None:
    detect = load_backend("regions", settings)
    # One frame of Detectron2 fills a GPU.
    threads = 1 if settings.backend == "detectron2" else videos_at_once(settings.precision)
    shard = Shards([frames], "frames")
    with in_parts(shard, resume) as parts:
        videos = run_on_videos(detect, shard, settings.frames_per_video, BATCH, parts, threads)
        for group, times, batches in videos:
            write_regions(group, times, [frame for batch in batches for frame in batch])
        parts.join(output, "regions", keyed("regions", settings.model_dump()))
