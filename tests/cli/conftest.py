"""A new user's path, taken once: a wheel, `kgcap init` on awkward files, and `kgcap run`."""

import compileall
import csv
import json
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml
from made_awkward import BAD, GOOD, NAMES, write_awkward
from made_cat import SMALL
from made_data import DEMO, ROOT
from made_glove import write_glove
from made_project import Project

from kgcap.cli import main

CAT, CUP = "a cat is sitting", "a cup is on a table"
ROWS = [
    *[(name, "", "", CAT, "train") for name in [*GOOD, *BAD, *NAMES[:5], "007", "monday/clip", "clip"]],
    ("7", "", "", "<b>a cat</b> & a\nsecond line </script>", "train"),
    *[("coffee_zoom", "", "", CUP, "train")] * 8,
    ("coffee_then_astronaut", "0:00", "0:02.5", CUP, "train"),
    ("coffee_then_astronaut", "1:05.5", "1:10", CUP, "train"),
    ("cat_silent", "", "", CAT, "val"),
    ("tuesday/clip", "", "", CAT, "val"),
    ("cat_then_coffee", "0", "2.5", CAT, "test"),
    ("cat_then_coffee", "3.5", "60", CUP, "test"),
    ("rocket_music", "", "", "a rocket stands", "test"),
]
BEST = {
    "captioner": {"backend": "gist"},
    "gist": {"width": 32, "heads": 2, "feed_forward": 32},
    "frames": {"fps": 0.5},
    "appearance": {"backend": "clip", "model": "vit_base_patch32_clip_224.openai"},
    "use": {"memory": True},
    "memory": {"source": "more.txt"},
    "decoding": {"ranker": "agreement"},
}
SMALLER = {
    "frames": {"fps": 1},
    "regions": {"short_side": 128, "per_frame": 3},
    "speech": {"model": "openai/whisper-tiny"},
    "tokens": {"video_steps": 2, "region_frames": 2, "regions": 5},
    "textkg": {"width": 32, "heads": 2, "feed_forward": 32, "dropout": 0},
    "cat": SMALL | {"top_concepts": 2},
    "backbone": {"frames": 2},
    "training": {"epochs": 20, "learning_rate": 0.005, "keep": "last"},
    "runs": {
        "textkg": {"decoding": {"beam": 3}},
        "cat": {"captioner": {"backend": "cat"}, "training": {"epochs": 50}},
        "heard": {
            "regions": {"backend": "spoken"},
            "use": {"video": False, "selection": False},
            "words": {"backend": "glove", "weights": "glove.zip"},
            "training": {"epochs": 2},
        },
        "best": BEST,
        "copying": {key: BEST[key] for key in ("frames", "appearance", "use", "decoding")}
        | {
            "regions": {"backend": "spoken"},
            "retrieval": {"by_frames": True, "by_video": True},
            "textkg": {"gist": True, "copying": True, "seconds_before": 2},
            "training": {"epochs": 4},
        },
        "tuned": BEST | {"training": {"epochs": 1, "init_from": "results/runs/best"}},
    },
}


def listing(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.*") if "__pycache__" not in path.parts}


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """The unpacked wheel, read-only. That does not stop root, so it is also compared afterwards."""
    folder = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder)
    compileall.compile_dir(folder / "kgcap", quiet=1)  # as pip does
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    before = listing(folder)
    yield folder
    assert listing(folder) == before
    subprocess.run(["chmod", "-R", "u+w", folder], check=True)


@pytest.fixture(scope="package")
def videos(tmp_path_factory):
    folder = write_awkward(tmp_path_factory.mktemp("mine") / "my {videos} $HOME 'é'")
    for name in "coffee_zoom", "coffee_then_astronaut", "cat_silent", "cat_then_coffee", "rocket_music":
        shutil.copy(DEMO / f"videos/{name}.mp4", folder)
    return folder


@pytest.fixture(scope="package")
def trained(site, videos):
    with (videos.parent / "export.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows([["Video", "Start", "End", "Caption", "Split"], *ROWS])
    outside = Project(videos.parent, {}, site)
    said = outside.kgcap("init", "my work", "--videos", videos.name, "--captions", "export.csv")
    folder = videos.parent / "my work"
    project = Project(folder, yaml.safe_load((folder / "config.yaml").read_text()), site)
    project.config = {
        key: project.config[key] for key in ("dataset", "general_graph", "report")
    }  # and `light`
    (folder / "more.txt").write_text(
        "a white rocket on its launch pad\nA rocket stands.\na cup of <b>coffee</b>\n"
    )
    project.configure(**SMALLER)
    project.config = yaml.safe_load((folder / "config.yaml").read_text())
    project.hide_java()
    write_glove(folder / "glove.zip")
    project.said = said + project.kgcap("run", "--cores", "2", "--max-threads", "1")
    return project


@pytest.fixture(scope="package")
def models(trained, tmp_path_factory):
    """Each run's model, moved away. From here, no path of the configuration leads anywhere."""
    folder = tmp_path_factory.mktemp("moved")
    return {
        run.name: shutil.copytree(run / "model", folder / run.name)
        for run in trained.folder.glob("results/runs/*")
    }


@pytest.fixture
def caption(models, capsys):
    """Runs `kgcap caption`. Returns the exit status, the output, and the lines of errors."""

    def call(run, *arguments):
        status = main(["caption", "--model", str(models.get(run, run)), *map(str, arguments)])
        out, err = capsys.readouterr()
        errors = [line for line in err.splitlines() if line.startswith("error: ")]
        return status, json.loads(out) if "--json" in arguments and out else out, errors

    return call
