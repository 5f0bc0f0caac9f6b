"""A small change to a dataset, against extracting it all, by `kgcap run features` on msrvtt-best.yaml.

The whole extraction is timed once for each number of shards. Each round then replaces another hundredth of
the videos, by others of the dataset.
"""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import yaml

import kgcap
from kgcap.config.schema import Dataset
from kgcap.utils.home import RESOURCES
from pairs import released
from pairs.inputs import FOLDER, REAL, msrvtt
from pairs.timing import ROUNDS, Result, agreed, compare, race

SHARDS = Dataset.model_fields["shards"].default, 2


def project(shards: int) -> Path:
    shutil.rmtree(folder := FOLDER / f"changes-{shards}", ignore_errors=True)
    dataset = msrvtt("clips")
    shutil.copytree(dataset["videos"], folder / "videos", copy_function=shutil.copyfile)
    (folder / "videos").chmod(0o755)
    config = yaml.safe_load((RESOURCES / "configs/msrvtt-best.yaml").read_bytes())
    config |= {"dataset": dataset | {"videos": "videos", "shards": shards}, "runs": {"best": {}}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    return folder


def replacing(folder: Path, shards: int) -> Result:
    videos = sorted((folder / "videos").iterdir())
    turns = [list(zip(videos[turn::100], videos[turn + 50 :: 100], strict=True)) for turn in range(ROUNDS)]
    began = time.perf_counter()
    released.kgcap("run", "features", folder=folder)
    whole = time.perf_counter() - began

    def replace(turn: int) -> None:
        for old, new in turns[turn]:
            shutil.copyfile(new, old)
        released.kgcap("run", "features", folder=folder)

    (laps,), stored = race(replace), kgcap.load_videos(folder / "results/runs/best")
    features = [
        [stored[video.stem].features["appearance"].values for video in pair] for own in turns for pair in own
    ]
    same = agreed(all(np.array_equal(*pair) for pair in features), "each has the features of its new video")
    name = f"Replacing {len(turns[0])} of {len(videos)} videos in {shards} shards, against extracting all"
    return compare(name, 25, laps.seconds, [whole] * ROUNDS, "s", same)


def changes() -> Iterator[Result]:
    for shards in SHARDS if REAL else ():
        yield replacing(project(shards), shards)
