"""What the tests against Slurm's stand-ins and against a real Slurm share."""

import re

from made_cat import SMALL
from made_concepts import write_pieces
from made_data import ANIMALS, ROOT
from made_imports import write_hdf5_features
from made_project import Project

QUICK = ("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1")
LOCAL = {"download_file", "fetch_model", "make_clips", "report_skipped", "mask_speech", "prepare_backbone"}
# Python runs this in every process. It writes down each use of the network by a cluster job.
WATCH_THE_NETWORK = """
import os, sys
def watch(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        print(arguments, file=open("network.txt", "a"))
if "SLURM_JOB_ID" in os.environ:
    open("network.txt", "a").close()
    sys.addaudithook(watch)
"""
CONFIG = {
    "dataset": {"name": "d", "format": "table", "annotations": "c.csv", "shards": 1},
    "captioner": {"backend": "cat"},
    "appearance": {"backend": "hdf5", "source": "features.h5"},
    "concepts": {"model": "./pieces"},
    "backbone": {"frames": 2},
    "cat": SMALL | {"dropout": 0},
    "training": {"epochs": 40, "batch_size": 4, "learning_rate": 0.005, "keep": "last"},
}


def set_site(project, **values):
    """As a user would, in the profile's file."""
    text = (ROOT / "slurm/config.yaml").read_text()
    for key, value in values.items():
        text, count = re.subn(rf"^  {key}:.*", f"  {key}: {value}", text, flags=re.MULTILINE)
        assert count == 1
    (project.folder / "slurm/config.yaml").write_text(text)


def train_small_cat(folder):
    project = Project(folder, CONFIG).install()
    write_hdf5_features(project.folder / "features.h5", [f"v{index}" for index in range(16)])
    write_pieces(project.folder / "pieces")
    rows = [
        f"v{index},a {ANIMALS[index % 2]} is running,{split}\n"
        for index, split in enumerate(["train"] * 8 + ["val", "test"] * 4)
    ]
    project.append("c.csv", "video,caption,split\n" + "".join(rows))
    project.snakemake("--cores", "1")
    return project


def assert_continued(project, name="cat"):
    log = (project.folder / f"results/logs/runs/{name}/train.log").read_text()
    assert "resuming at step" in log and "epoch 1 of" not in log.rpartition("resuming at step")[2]


def assert_resumed_where_saved(project, stopped):
    """`stopped` is Slurm's log of the job before."""
    log = (project.folder / "results/logs/runs/cat/train.log").read_text()
    saved = re.search(r"saved at step (\d+)", stopped.read_text())[1]
    assert re.search(r"resuming at step (\d+)", log)[1] == saved


def assert_two_processes_scored_as_one(project, finished):
    for file in "predictions.json", "scores.json":
        assert project.read(f"results/runs/cat/{file}") == finished.read(f"results/runs/cat/{file}")
    assert project.read("results/runs/cat/run.json")["processes"] == 2
