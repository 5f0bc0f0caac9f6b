"""From video files to stored features, against the bare model and against a plain OpenCV loop.

Every side has one core, as a job of the frames stage does, and a model that is loaded already. bfloat16
runs only on a processor that supports it.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

import av
import cv2
import numpy as np
import timm
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from kgcap.config.schema import Appearance, Frames
from kgcap.data.media.stage import sample_frames
from kgcap.extract.appearance import stage as appearance
from kgcap.extract.appearance import timm_model
from kgcap.store.arrays import Shards
from kgcap.store.frames import frame_batches
from pairs.inputs import DEMO, FOLDER, REAL
from pairs.timing import Result, agreed, compare, race

# Model, source rate and JPEG quality. ResNet-50, video_features' default, misses the cosine at the usual 90.
CASES = ("resnet18.a1_in1k", 3, 90), ("resnet18.a1_in1k", 30, 90), ("resnet50.a1_in1k", 30, 98)
VIDEOS, SECONDS = 3, 15
LOOP_BATCH = 4  # the quickest for it, of 1, 4 and 16
SCRATCH = FOLDER / "extraction"


@contextmanager
def one_core() -> Iterator[None]:
    cores, threads = os.sched_getaffinity(0), torch.get_num_threads()
    os.sched_setaffinity(0, [min(cores)])
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
        torch.set_num_threads(threads)


def retimed(source: Path, fps: int) -> list[Path]:
    """Consecutive frames of one video, encoded as H.264 at another rate."""
    SCRATCH.mkdir(parents=True, exist_ok=True)
    with av.open(str(source)) as file:
        pictures = cycle([frame.to_image() for frame in file.decode(video=0)])
    paths = [SCRATCH / f"{fps}-{number}.mp4" for number in range(VIDEOS)]
    for path in paths:
        with av.open(str(path), "w") as file:
            stream = file.add_stream("libx264", rate=fps, width=320, height=240)
            for place, picture in enumerate(islice(pictures, fps * SECONDS)):
                frame = av.VideoFrame.from_image(picture)
                frame.pts, frame.time_base = place, Fraction(1, fps)
                file.mux(stream.encode(frame))
            file.mux(stream.encode())
    return paths


def has_square_pixels(path: Path) -> bool:
    """OpenCV would leave any others squeezed."""
    with av.open(str(path)) as file:
        return (file.streams.video[0].sample_aspect_ratio or 1) == 1


def videos_at(fps: int) -> list[Path]:
    if REAL and fps == 3:
        return list(
            islice(filter(has_square_pixels, sorted((REAL / "msrvtt/clips/videos").iterdir())), VIDEOS)
        )
    return retimed(
        REAL / "containers/v_GGSY1Qvo990.mp4" if REAL else DEMO / "videos/cat_then_coffee.mp4", fps
    )


def every_frame(path: Path, rate: float) -> Iterator[Image.Image]:
    """Reads each frame, and keeps those on screen at the sampled moments."""
    capture, place, step = cv2.VideoCapture(str(path)), 0, 0
    fps = capture.get(cv2.CAP_PROP_FPS)
    while (frame := capture.read()[1]) is not None:
        place += 1
        while step / rate < place / fps - 1e-3:
            yield Image.fromarray(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
            step += 1


def opencv_loop(model: str, videos: list[Path]) -> Callable[[int], Tensor]:
    eager = timm_model.create(model, None, "appearance").eval()
    eager.reset_classifier(0)
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(eager))

    def run(_: int) -> Tensor:
        features = []
        for path in videos:
            pictures, batches = every_frame(path, Frames().fps), []
            while batch := [prepare(picture) for picture in islice(pictures, LOOP_BATCH)]:
                batches.append(eager(torch.stack(batch)))
            features.append(torch.cat(batches))
            np.save(SCRATCH / f"{path.stem}.npy", features[-1].numpy())
        return torch.cat(features)

    return run


def stages_and_network(
    settings: Appearance, sampling: Frames, videos: list[Path]
) -> list[Callable[[int], Tensor]]:
    frames, stored, embed = SCRATCH / "frames.h5", SCRATCH / "features.h5", timm_model.load(settings)

    def stages(_: int) -> Tensor:
        sample_frames({path.stem: path for path in videos}, sampling, frames, SCRATCH / "status.json")
        with patch.object(appearance, "load_backend", lambda *_: embed):
            appearance.extract_appearance(frames, settings, stored)
        shard = Shards([stored], "appearance")
        return torch.cat([torch.from_numpy(shard[path.stem]["features"][:]) for path in videos])

    stages(0)
    groups = [Shards([frames], "frames")[path.stem] for path in videos]
    batches = (frame_batches(group, range(len(group["times"])), appearance.BATCH) for group in groups)
    tensors = [embed.prepare(batch) for own in batches for batch in own]
    return [stages, lambda _: torch.cat([embed.network(batch) for batch in tensors])]


@torch.inference_mode()
def results(model: str, fps: int, quality: int, videos: list[Path]) -> Iterator[Result]:
    names = ["float32", *["bfloat16"] * torch.ops.mkldnn._is_mkldnn_bf16_supported()]
    chosen = [Appearance(backend="timm", model=model, precision=name) for name in names]
    sampling = Frames(jpeg_quality=quality)
    sides = [side for settings in chosen for side in stages_and_network(settings, sampling, videos)]
    loop, *laps = race(opencv_loop(model, videos), *sides)
    for settings, ours, bare in zip(chosen, laps[::2], laps[1::2], strict=True):
        name, found = f"{model} in {settings.precision} at {fps} fps", ours.outputs[0]
        cosines = F.cosine_similarity(found, loop.outputs[0])
        equal = agreed(torch.equal(found, bare.outputs[0]), "equal features")
        close = agreed(
            cosines.mean() >= 0.99, f"mean cosine {cosines.mean():.4f}, lowest {cosines.min():.4f}"
        )
        sides = [("the bare model", 0.9, bare, equal)]
        if settings.precision != "float32":  # in which both sides spend nearly all their time in one network
            sides.append(("an OpenCV loop", 1.5, loop, close))
        for against, target, other, agreement in sides:
            rates = ours.rates(len(found)), other.rates(len(found))
            yield compare(f"{name}, against {against}", target, *rates, "frames/s", agreement)


def features() -> Iterator[Result]:
    sources = {fps: videos_at(fps) for fps in (3, 30)}
    with one_core():
        for model, fps, quality in CASES:
            yield from results(model, fps, quality, sources[fps])
