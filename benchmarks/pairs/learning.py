"""From stored features to a validation CIDEr of 35, against the first release.

Every side imports the same CLIP features. It is timed from the start of `kgcap run` until an epoch reports
that score. A round is a seed. The release runs with the TextKG of its own msrvtt-subset.yaml, for one seed,
and with the smaller TextKG that today's preset `best` has. Neither waits for regions or triples.
"""

import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

import h5py
import psutil
import yaml

import kgcap
from kgcap.utils.home import RESOURCES
from pairs import released
from pairs.inputs import FOLDER, REAL, best, msrvtt
from pairs.timing import ROUNDS, Result, agreed, compare

SCORE, SCRATCH = 35, FOLDER / "learning"
VIDEO_ALONE = dict.fromkeys(["regions", "text", "general_graph", "specific_graph"], False)
TUNED = {
    "textkg": {
        "width": 128,
        "heads": 4,
        "feed_forward": 256,
        "blocks": 1,
        "init_std": 0.05,
        "label_smoothing": 0,
        "dropout": 0,
    },
    "training": {
        "epochs": 4,
        "batch_size": 16,
        "captions_per_pass": 4,
        "learning_rate": 0.003,
        "weight_decay": 0.1,
    },
}


def imported_features() -> dict[str, str]:
    """Those of msrvtt-best.yaml, as the section `appearance` of a project that imports them."""
    with h5py.File(path := FOLDER / "features.h5", "w") as file:
        for name, video in kgcap.load_videos(best()[0].parent).items():
            file[name] = video.features["appearance"].values
    return {"backend": "hdf5", "source": str(path)}


def quick() -> dict[str, Any]:
    return yaml.safe_load((RESOURCES / "configs/msrvtt-quick.yaml").read_bytes())


def seconds_to_score(name: str, config: dict[str, Any], seed: int, is_released: bool) -> float:
    (folder := SCRATCH / f"{name}-{seed}").mkdir()
    config = config | {"runs": {name: {"training": {"seed": seed}}}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    released.kgcap("run", "features", released=is_released, folder=folder)
    command, began, scores = [*released.COMMAND, "run", "train"], time.perf_counter(), [0.0]
    streams: Any = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=folder, env=released.variables(is_released), **streams) as run:
        for line in run.stdout:
            scores += map(float, re.findall(r"epoch \d+ of .* validation CIDEr ([\d.]+)", line))
            if scores[-1] >= SCORE:
                break
        seconds = time.perf_counter() - began
        for job in psutil.Process(run.pid).children(recursive=True):
            job.kill()
        run.kill()
    print(f"{name}, seed {seed}: {scores[1:]} in {seconds:.0f} s", file=sys.stderr, flush=True)
    agreed(scores[-1] >= SCORE, f"{name} reaches {SCORE} with seed {seed}")
    return seconds


def first_score() -> Iterator[Result]:
    if not REAL:
        return
    shutil.rmtree(SCRATCH, ignore_errors=True)
    SCRATCH.mkdir(parents=True)
    data = {"dataset": msrvtt("clips"), "appearance": imported_features()}
    own = yaml.safe_load((released.release() / "resources/configs/msrvtt-subset.yaml").read_bytes())
    common = data | {"use": VIDEO_ALONE, "words": own["words"]}
    ours, tuned = [], []
    for seed in range(ROUNDS):
        ours.append(seconds_to_score("quick", quick() | data, seed, False))
        tuned.append(seconds_to_score("tuned", common | TUNED, seed, True))
    name, reached = f"To a validation CIDEr of {SCORE}, against the release", "every run reaches it"
    yield compare(f"{name} with today's settings", 10, ours, tuned, "s", reached)
    usual = seconds_to_score("usual", common | {key: own[key] for key in TUNED}, 0, True)
    yield compare(f"{name} with its own settings", 10, ours, [usual] * ROUNDS, "s", reached)
