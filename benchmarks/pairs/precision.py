"""From videos to CLIP features and DETR regions in int8, against open_clip and transformers in float32.

Both sides have one core and loaded models, and take a frame a second, with DETR at its default size. The loop
decodes each video once, and gives DETR one frame at a time, which is quickest for it. kgcap stores its frames
at the best quality. Regions are compared with kgcap's own in float32. Where two boxes nearly tie for a label,
rounding may choose the other, so the cosine is given for the same label, and for the same label and box.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np
import open_clip
import torch
from torchvision.ops import box_iou
from transformers import AutoImageProcessor, DetrForObjectDetection

from kgcap.config.backends import BACKENDS, load_backend
from kgcap.config.schema import Appearance, Frames, Regions
from kgcap.data.arrays import unit
from kgcap.data.media.stage import sample_frames
from kgcap.extract.appearance import stage as appearance
from kgcap.extract.regions import detr
from kgcap.extract.regions import stage as regions
from kgcap.extract.weights.pretrained import model_folder
from kgcap.store.arrays import Shards
from pairs.extraction import SCRATCH, every_frame, one_core, videos_at
from pairs.memory import published
from pairs.timing import Result, agreed, compare, race

CLIP, DETR = "vit_base_patch32_clip_224.openai", BACKENDS["regions"]["detr"].model
SAMPLING, LOOP_BATCH = Frames(fps=1, short_side=224, jpeg_quality=100, full_colour=True), 16

Vectors = dict[tuple, np.ndarray]


def plain_loop(videos: list[Path]) -> Callable[[int], np.ndarray]:
    clip, crop = published(CLIP), open_clip.image_transform(224, is_train=False)
    folder, side = model_folder(DETR, detr.fetch), Regions(backend="detr").short_side
    scale = AutoImageProcessor.from_pretrained(folder, size={"shortest_edge": side, "longest_edge": 3 * side})
    detector = DetrForObjectDetection.from_pretrained(folder).eval()

    def run(_: int) -> np.ndarray:
        features = []
        for path in videos:
            pictures, found = every_frame(path, SAMPLING.fps), []
            while batch := list(islice(pictures, LOOP_BATCH)):
                features.append(clip.encode_image(torch.stack([crop(picture) for picture in batch])))
                found += [detector(**scale(own, return_tensors="pt")).last_hidden_state for own in batch]
            torch.save(found, SCRATCH / f"{path.stem}.pt")
        return torch.cat(features).numpy()

    return run


def stages(videos: list[Path], precision: str) -> Callable[[int], tuple[Vectors, ...]]:
    files = {name: SCRATCH / f"{name}.h5" for name in ("frames", "appearance", "regions")}
    seeing = Appearance(backend="clip", model=CLIP, precision=precision)
    finding = Regions(backend="detr", model=DETR, precision=precision)
    embed, detect = load_backend("appearance", seeing), load_backend("regions", finding)

    def run(_: int) -> tuple[Vectors, ...]:
        sample_frames(
            {path.stem: path for path in videos}, SAMPLING, files["frames"], SCRATCH / "status.json"
        )
        with patch.object(appearance, "load_backend", lambda *_: embed):
            appearance.extract_appearance(files["frames"], seeing, files["appearance"])
        with patch.object(regions, "load_backend", lambda *_: detect):
            regions.extract_regions(files["frames"], finding, files["regions"])
        found = (read(files["regions"], name, "frame", "labels") for name in ("features", "boxes"))
        return read(files["appearance"], "features", "times"), *found

    return run


def read(file: Path, *names: str) -> Vectors:
    """The rows of the first array, by video and by the others."""
    shard = Shards([file], file.stem)
    return {
        (video, *key): row
        for video in shard
        for row, *key in zip(*(shard[video][name][:] for name in names), strict=True)
    }


def mean_cosine(found: Vectors, exact: Vectors) -> float:
    pairs = (unit(np.float32([found[key], exact[key]])) for key in found.keys() & exact.keys())
    return fmean(float(first @ second) for first, second in pairs)


@torch.inference_mode()
def int8() -> Iterator[Result]:
    videos = videos_at(3)
    SCRATCH.mkdir(parents=True, exist_ok=True)
    with one_core():
        ours, loop = race(stages(videos, "int8"), plain_loop(videos))
        found, exact = ours.outputs[0], stages(videos, "float32")(0)
    clip, by_label = map(mean_cosine, found[:2], exact[:2])
    plain = mean_cosine(found[0], dict(zip(sorted(found[0]), loop.outputs[0], strict=True)))
    kept = {
        key: exact[1][key]
        for key in found[2].keys() & exact[2].keys()
        if box_iou(*(torch.tensor(own[2][key][None]).float() for own in (found, exact))) > 0.5
    }
    region, share = mean_cosine(found[1], kept), len(kept) / len(exact[1])
    close = agreed(
        min(clip, plain, region) >= 0.99 and share >= 0.8,
        f"CLIP's cosine is {clip:.4f} to float32 and {plain:.4f} to the loop; {share:.0%} of regions keep "
        f"their label and box, with {region:.4f}, and those that keep their label have {by_label:.4f}",
    )
    rates = ours.rates(len(found[0])), loop.rates(len(found[0]))
    yield compare("CLIP and DETR in int8, against a plain loop in float32", 3, *rates, "frames/s", close)
