"""A report's runs, with made-up captions and stages and the real scoring, and a browser to open it in."""

import shutil
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from made_runs import made_run
from PIL import Image
from playwright.sync_api import sync_playwright

from kgcap.evaluation.report.task import ReportTask, Setup
from kgcap.store.arrays import create_arrays, group_name
from kgcap.store.clips import Clip, write_clips
from kgcap.store.frames import append_frames
from kgcap.store.regions import Detections, write_regions

NOUNS = ["cat", "dog", "woman", "man", "chef", "child", "bird", "horse", "robot", "singer"]
VERBS = ["runs", "sleeps", "cooks", "sings", "jumps", "swims", "waves"]
PLACES = ["kitchen", "garden", "street", "river", "studio", "field"]


def made_clips(folder, videos, each=1):
    """Their captions differ, so that CIDEr has something to weigh."""
    clips = [
        Clip(
            f"v{at // each}#{at % each}", f"v{at // each}", at % each, at % each + 1, "test", (_sentence(at),)
        )
        for at in range(videos * each)
    ]
    write_clips(folder / "clips.parquet", {}, clips)
    return clips


def _sentence(number):
    return f"a {NOUNS[number % 10]} {VERBS[number % 7]} in the {PLACES[number % 6]}"


def made_setup(folder, name, clips, right, seeds=1, settings=("textkg",)):
    """The share `right` of its captions are the references, and the others say little."""
    runs = []
    for seed in range(seeds):
        good = np.random.default_rng([seed, round(1000 * right)]).permutation(len(clips)) < right * len(clips)
        captions = [
            (clip, {"caption": clip.captions[0] if own else "a man talks"})
            for clip, own in zip(clips, good, strict=True)
        ]
        run = made_run(folder, f"{folder.name}-{name}-{seed}".replace(": ", "-"), captions, seed=seed)
        runs.append(replace(run, dataset=folder.name))
    return Setup(name, list(settings), [], runs)


def made_task(setups, **more):
    datasets = {setup.runs[0].dataset: [] for setup in setups}
    usual = {
        "groups": {"Runs": {setup.name: setup.runs for setup in setups}},
        "experiments": [],
        "unmade": [],
    }
    return ReportTask(setups, **usual | {"usage": datasets, "skipped": {}, "clips": 4000, "frames": 2} | more)


def write_pictures(path, videos, count):
    with create_arrays(path, "frames", {}) as file:
        for video, size in videos.items():
            append_frames(
                file.create_group(group_name(video)), [Image.new("RGB", size, "teal")] * count, 2, 90
            )
    return [path]


def write_boxes(path, videos, count, boxes):
    """`boxes` has each one's label, score and edges. They are in every frame."""
    labels, scores, edges = zip(*boxes, strict=True)
    found = Detections(np.zeros((len(boxes), 1)), np.array(edges, float), labels, np.array(scores))
    with create_arrays(path, "regions", {}) as file:
        for video in videos:
            write_regions(file.create_group(group_name(video)), np.arange(count) / 2, [found] * count)
    return [path]


@contextmanager
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("put chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
