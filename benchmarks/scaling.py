"""Each rule's time and peak memory on a dataset and on one ten times its size.

The workflow runs on copies of the demo's videos, in one shard, and each job records its own usage. Then
TextKG trains on generated features of the paper's size, which outgrow its memory.
"""

import argparse
import csv
import json
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import yaml
from pairs.generated import generate, paper_run
from pairs.inputs import DEMO, DEMO_DATASET, TRIPLES, run_workflow
from pairs.processes import Usage, in_new_process

from kgcap.training.stage import train_model
from kgcap.utils.home import HOME

FACTOR, MOST_TIME, MOST_MEMORY = 10, 12, 1.25
CAT = {"captioner": {"backend": "cat"}, "training": {"epochs": 1}}
RUNS = {
    "textkg": {"regions": {"frames_per_video": 2}, "training": {"epochs": 5}},
    "cat": CAT | {"backbone": {"backend": "timm", "frames": 4, "size": 64}},
    "joined": {"regions": {"backend": "concepts"}, "parser": {"folds": 2}, "training": {"epochs": 5}},
}


def workflow_usage(copies: int, folder: Path) -> dict[str, Usage]:
    """Of each rule: the seconds of all its jobs, and the highest of their peaks."""
    with (DEMO / "captions.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if not row["start"]]
    for copy in range(copies):
        shutil.copytree(DEMO / "videos", folder / f"videos/{copy}")
    with (folder / "captions.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(row | {"video": f"{copy}/{row['video']}"} for copy in range(copies) for row in rows)
    demo = yaml.safe_load((HOME / "config.yaml").read_text())
    config = {
        section: demo[section] for section in ("preset", "regions", "speech", "textkg", "cat", "report")
    }
    dataset = DEMO_DATASET | {"annotations": "captions.csv", "videos": "videos"}
    run_workflow(config | {"dataset": dataset, "general_graph": TRIPLES, "runs": RUNS}, folder)
    jobs = defaultdict(list)
    for path in folder.glob("results/logs/**/*.json"):
        job = json.loads(path.read_text())
        jobs[job["rule"]].append(Usage(job["seconds"], job["peak_bytes"]))
    return {rule: Usage(sum(job[0] for job in own), max(job[1] for job in own)) for rule, own in jobs.items()}


def training_usage(clips: int, folder: Path) -> dict[str, Usage]:
    run = paper_run(
        tokens={"caption_words": 1},  # the output layer would take most of the time
        textkg={"width": 32, "heads": 2, "feed_forward": 32},
        training={"epochs": 1, "captions_per_pass": 20},
    )
    sources, recipe = generate(run, folder, clips)
    print(f"{clips} clips have {sum(file.stat().st_size for file in sources.files()) / 1e9:.1f} GB of inputs")
    return {
        "TextKG on generated features": in_new_process(
            train_model, sources, recipe, {}, folder, folder / "model"
        )
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=2, help="of the demo, in the smaller dataset")
    parser.add_argument("--clips", type=int, default=200, help="with generated features, in the smaller one")
    arguments, within = parser.parse_args(), True
    for measure, size in (workflow_usage, arguments.copies), (training_usage, arguments.clips):
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
            small, large = measure(size, Path(one)), measure(FACTOR * size, Path(other))
        for name in sorted(small):
            before, after = small[name], large[name]
            time, memory = after.seconds / before.seconds, after.peak_bytes / before.peak_bytes
            within &= time <= MOST_TIME and memory <= MOST_MEMORY
            print(
                f"{name:30}{before.seconds:6.1f} s, then {time:4.1f} times that; "
                f"{before.peak_bytes / 2**20:5.0f} MiB, then {memory:.2f} times that",
                flush=True,
            )
    print(f"All within {MOST_TIME} times the time and {MOST_MEMORY} times the memory: {within}")
    return int(not within)


if __name__ == "__main__":
    sys.exit(main())
