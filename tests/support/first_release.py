"""A working folder that kgcap 0.1.0 (commit f577258) wrote, kept as an archive beside its tests.

The archive is a record of that release, and is not made anew for later ones. With that commit installed,
`python tests/support/first_release.py` made it. Its videos are the demo's, which `unpack` adds.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import psutil
import yaml
from huggingface_hub.constants import HF_HUB_CACHE
from made_data import DEMO, ROOT
from made_glove import glove_text
from made_imports import write_hdf5_features

ARCHIVE = ROOT / "tests/workflow/upgrade/first_release.tar.xz"
CAT, CUP, ROCKET = "a cat is sitting", "a cup is on a table", "a rocket stands"
CLIPS = {
    "cat_zoom": (CAT, "train"),
    "coffee_zoom": (CUP, "train"),
    "rocket_zoom": (ROCKET, "train"),
    "cat_pan": (CAT, "val"),
    "coffee_pan": (CUP, "val"),
    "cat_silent": (CAT, "test"),
    "rocket_pan": (ROCKET, "test"),
}
NEW_VIDEOS = ["cat_then_coffee", "rocket_music"]
IMPORTED = {
    "appearance": {"backend": "hdf5", "source": "features.h5"},
    "regions": {"backend": "spoken"},
    "masking": {"share": 0.2},
    "use": {"general_graph": False, "specific_graph": False},
    "textkg": {"width": 8, "feed_forward": 8},
}
CONFIG = {
    "dataset": {
        "name": "d",
        "format": "table",
        "annotations": "captions.csv",
        "videos": "videos",
        "shards": 2,
    },
    "general_graph": {"source": "triples.tsv"},
    "frames": {"fps": 0.5, "short_side": 96, "jpeg_quality": 60},
    "regions": {"frames_per_video": 1, "short_side": 128, "per_frame": 2},
    "speech": {"model": "openai/whisper-tiny"},
    "words": {"backend": "glove", "weights": "glove.txt"},
    "textkg": {"width": 16, "heads": 2, "feed_forward": 16, "dropout": 0},
    "cat": {"width": 16, "heads": 2, "feed_forward": 16, "hidden": 16, "layers": 2, "top_concepts": 2},
    "backbone": {"frames": 2},
    "training": {"epochs": 80, "learning_rate": 0.01, "keep": "last"},
    "seeds": 1,
    "experiments": {"beams": {"rows": {"one": {}, "three": {"decoding": {"beam": 3}}}}},
    "report": {"by_default": True, "frames": 0},
    "runs": {
        "textkg": {},
        "cat": {"captioner": {"backend": "cat"}, "cat": {"dropout": 0}, "training": {"epochs": 200}},
        "imported": IMPORTED,
    },
}
UNFINISHED = CONFIG | {"runs": {"unfinished": IMPORTED | {"training": {"epochs": 40}}}}


def unpack(folder):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    _add_videos(folder)
    # The one edit to what 0.1.0 wrote is that its receipts name the models' cache as `hub`.
    for receipt in folder.glob("results/downloads/models/*.json"):
        receipt.write_text(receipt.read_text().replace('"hub/', f'"{Path(HF_HUB_CACHE).resolve()}/'))


def _add_videos(folder):
    (folder / "videos").mkdir()
    for video in CLIPS:
        os.utime(shutil.copy(DEMO / f"videos/{video}.mp4", folder / "videos"), (1e9, 1e9))


def _make(folder):
    _add_videos(folder)
    rows = [f"{video},{caption},{split}\n" for video, (caption, split) in CLIPS.items()]
    (folder / "captions.csv").write_text("".join(["video,caption,split\n", *rows]))
    (folder / "triples.tsv").write_text("IsA\tcat\tpet\nUsedFor\tcup\tdrinking\n")
    (folder / "glove.txt").write_text(glove_text(8))
    os.utime(write_hdf5_features(folder / "features.h5", CLIPS), (1e9, 1e9))
    for name, config in ("config", CONFIG), ("unfinished", UNFINISHED):
        (folder / f"{name}.yaml").write_text(yaml.dump(config))
    (folder / "bin").mkdir()
    (folder / "bin/java").symlink_to(shutil.which("false"))
    variables = {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    kgcap, place = [sys.executable, "-m", "kgcap"], {"cwd": folder, "env": os.environ | variables}

    subprocess.run([*kgcap, "run", "all", "beams", "--max-threads", "1"], check=True, **place)
    with subprocess.Popen([*kgcap, "run", "train", "--configfile", "unfinished.yaml"], **place) as workflow:
        while not any(folder.glob("results/resume/unfinished/*.pt")):
            time.sleep(0.01)
        psutil.Process(workflow.pid).children(recursive=True)[-1].send_signal(signal.SIGTERM)
    captions = {}
    for run in "textkg", "cat":
        videos = [DEMO / f"videos/{video}.mp4" for video in NEW_VIDEOS]
        command = [*kgcap, "caption", "--json", "--model", f"results/runs/{run}", "--window", "3", *videos]
        said = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, **place).stdout)
        captions[run] = [clip["caption"] for clip in said]
    (folder / "captioned.json").write_text(json.dumps(captions))

    for receipt in folder.glob("results/downloads/models/*.json"):
        receipt.write_text(re.sub(r'"/[^"]*?/models--', '"hub/models--', receipt.read_text()))

    def anonymous(entry):
        return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    kept = [*folder.glob("*.*"), folder / "results", folder / ".snakemake/metadata"]
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for path in sorted(set(kept) - {folder / ".snakemake"}):
            archive.add(path, path.relative_to(folder), filter=anonymous)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        _make(Path(scratch))
