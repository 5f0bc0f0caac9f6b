"""The appearance stage on a GPU, from stored frames to stored features, beside the bare network.

It needs neither the network nor Snakemake: the videos repeat the demo's, and the weights are random.
"""

import argparse
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from unittest.mock import patch

import timm
import torch
from pairs.timing import race
from safetensors.torch import save_file

from kgcap.config.backends import BACKENDS
from kgcap.config.schema import Appearance
from kgcap.data.media.video import SampledVideo
from kgcap.extract.appearance import stage as appearance
from kgcap.extract.appearance import timm_model
from kgcap.store.arrays import create_arrays
from kgcap.store.frames import append_frames
from kgcap.utils.home import RESOURCES

VIDEOS, FRAMES = 32, 32


def measure(settings: Appearance, folder: Path, threads: int) -> str:
    pictures = list(islice(cycle(SampledVideo(RESOURCES / "demo/videos/cat_zoom.mp4", 2, 240)), FRAMES))
    with create_arrays(folder / "frames.h5", "frames", {}) as file:
        for number in range(VIDEOS):
            append_frames(group := file.create_group(str(number)), pictures, 2, 90)
            group.attrs["duration"] = FRAMES / 2
    embed = timm_model.load(settings)
    batch = embed.prepare(pictures[: appearance.BATCH])

    def stage(count: int) -> None:
        torch.set_num_threads(count)
        with patch.object(appearance, "load_backend", lambda *_: embed):
            appearance.extract_appearance(folder / "frames.h5", settings, folder / "features.h5")

    def bare(_: int) -> None:
        for _ in range(VIDEOS * FRAMES // len(batch)):
            embed.network(batch).cpu()

    laps = race(lambda _: stage(threads), lambda _: stage(1), bare)
    several, one, network = (median(own.rates(VIDEOS * FRAMES)) for own in laps)
    return (
        f"{several:.0f} frames/s with {threads} threads, {one:.0f} with one; the bare network {network:.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backends", nargs="+", default=["timm", "inception-resnet-v2"])
    parser.add_argument("--threads", type=int, default=4, help="the rule extract_appearance has 4")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("it needs a CUDA device. `make bench` times extraction on a CPU.")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    for backend in arguments.backends:
        with tempfile.TemporaryDirectory() as folder:
            model, weights = BACKENDS["appearance"][backend].model, f"{folder}/model.safetensors"
            save_file(timm.create_model(model).state_dict(), weights)
            for precision in "float32", "bfloat16":
                settings = Appearance(backend=backend, model=model, weights=weights, precision=precision)
                print(
                    f"{model} in {precision}: {measure(settings, Path(folder), arguments.threads)}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
