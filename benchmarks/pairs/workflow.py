"""`kgcap run` after a small change to a dataset, against its first run, which is timed once."""

import json
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import yaml

import kgcap
from kgcap.config.schema import Dataset
from kgcap.utils.home import RESOURCES
from pairs import learning, released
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
    """To the features of msrvtt-best.yaml. Each round replaces a hundredth of the videos by others."""
    for shards in SHARDS if REAL else ():
        yield replacing(project(shards), shards)


def caption() -> Iterator[Result]:
    """From imported features to the report of msrvtt-quick.yaml. Each round changes a test caption."""
    if not REAL:
        return
    shutil.rmtree(folder := FOLDER / "caption", ignore_errors=True)
    folder.mkdir(parents=True)
    dataset, table = msrvtt("clips"), folder / "captions.json"
    annotations = json.loads(Path(dataset["annotations"]).read_bytes())
    tested = {video["video_id"] for video in annotations["videos"] if video["split"] == "test"}
    sentence = next(own for own in annotations["sentences"] if own["video_id"] in tested)
    data = {"dataset": dataset | {"annotations": str(table)}, "appearance": learning.imported_features()}
    config = learning.quick() | data | {"decoding": {"ranker": "likelihood"}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))

    def run(_: int) -> set[str]:
        """The rules that ran."""
        sentence["caption"] += " again"
        table.write_text(json.dumps(annotations))
        released.kgcap("run", "report", folder=folder)
        usages = list(folder.glob("results/logs/**/*.json"))
        since = table.stat().st_mtime
        return {json.loads(own.read_bytes())["rule"] for own in usages if own.stat().st_mtime > since}

    (first,), (later,) = race(run, rounds=1), race(run)
    rules = sorted(set().union(*later.outputs))
    only = agreed(rules == ["make_clips", "report", "score_run"], f"it runs {', '.join(rules)}")
    name = "A changed test caption, against training and scoring again"
    yield compare(name, 1, later.seconds, first.seconds * ROUNDS, "s", only)
