"""Running a frame model over the videos of a shard."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import h5py
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from kgcap.store.arrays import Shards
from kgcap.store.frames import frame_batches
from kgcap.store.parts import Parts
from kgcap.utils.device import device_for
from kgcap.utils.prefetch import prefetch
from kgcap.utils.progress import progress
from kgcap.utils.spacing import evenly


def videos_at_once(precision: str) -> int:
    """One thread cannot decode and scale pictures as fast as a GPU takes them. A CPU has none to spare."""
    return torch.get_num_threads() if device_for(precision).type == "cuda" else 1


def run_on_videos(
    model: Callable[[Sequence[Image.Image]], Any],
    shard: Shards,
    most: int | None,
    batch: int,
    parts: Parts,
    threads: int,
) -> Iterator[tuple[h5py.Group, NDArray[np.float64], list[Any]]]:
    """For each remaining video: its new group, the times of `most` frames, and each batch's output.

    A batch never spans two videos, so a video's results do not depend on its neighbours in the shard.
    """

    def run(video: str) -> tuple[NDArray[np.float64], list[Any]]:
        times = shard[video]["times"][:]
        steps = evenly(len(times), most)
        return times[steps], [model(pictures) for pictures in frame_batches(shard[video], steps, batch)]

    videos = parts.remaining
    results = prefetch(run, videos, threads) if threads > 1 else map(run, videos)
    for video, (times, outputs) in zip(progress(videos, "videos"), results, strict=True):
        with parts.group(video) as group:
            group.attrs["duration"] = shard[video].attrs["duration"]
            yield group, times, outputs
