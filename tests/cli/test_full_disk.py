"""A full disk is one message, and nothing finished is lost. Writes to /dev/full fail as on a full disk."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import torch
from made_project import Project

from kgcap.errors import KgcapError
from kgcap.store.arrays import create_arrays
from kgcap.store.files import write_json
from kgcap.store.graphs import write_graph
from kgcap.store.model import write_weights

FULL = Path("/dev/full")
pytestmark = pytest.mark.skipif(not FULL.exists(), reason="needs /dev/full")


def write_arrays(path):
    with create_arrays(path, "frames", {}) as file:
        file["values"] = np.ones(100_000)


@pytest.mark.parametrize(
    "write",
    [
        write_arrays,
        lambda path: write_json(path, "status", {}, {}),
        lambda path: write_graph(path, {}, {("a", "b", "c"): 1}),
        lambda path: write_weights(path, "weights", {}, {"a": torch.ones(3)}),
    ],
    ids=["HDF5", "JSON", "Parquet", "safetensors"],
)
def test_each_kind_of_file_keeps_its_earlier_content(tmp_path, write):
    (tmp_path / "file").write_text("finished")
    (tmp_path / ".file.partial").symlink_to(FULL)
    with pytest.raises(KgcapError, match=r"file: No space left on device\. Free some space"):
        write(tmp_path / "file")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["finished"]


def test_the_workflow_says_so_once(trained, tmp_path):
    project = trained.copy(tmp_path / "copy")
    (clips,) = project.folder.glob("results/data/*/clips.parquet")
    clips.unlink()
    clips.with_name(".clips.parquet.partial").symlink_to(FULL)
    said = project.kgcap("run", "clips", fails=True)
    (error,) = [line for line in said.splitlines() if "error" in line.lower()]
    assert "clips.parquet: No space left on device. Free some space" in error
    assert "Traceback" not in said
    assert said.endswith("/clips.log\n")


def test_a_limit_on_file_size_is_one_message_too(site, tmp_path):
    project = Project(tmp_path, {}, site)
    project.kgcap("init", ".")
    command = ["bash", "-c", 'ulimit -f 200; exec "$0" -m kgcap run --cores 1 frames', sys.executable]
    done = subprocess.run(command, cwd=tmp_path, env=project.environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "File too large. Raise `ulimit -f`" in done.stderr
    assert "Traceback" not in done.stderr


def test_captions_made_before_the_temporary_folder_fills_are_saved(caption, videos, tmp_path, monkeypatch):
    files = iter([(tmp_path / "room").open("w+b"), FULL.open("w+b")])
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: next(files))
    status, _, (error,) = caption("cat", videos / "7.mp4", videos / "007.mp4", "-o", tmp_path / "out.txt")
    assert status == 1
    assert "TMPDIR names another): No space left" in error
    assert not (tmp_path / "out.txt").exists()
    assert (tmp_path / "out.unfinished.txt").read_text() == (
        f"{videos}/7.mp4\t00:00:00.000\t00:00:00.100\ta cat is sitting\n"
    )
