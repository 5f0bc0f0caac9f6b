"""Every extraction, stopped after each video in turn, ends with the bytes of an unbroken one."""

import itertools
import json
import subprocess
import sys
import threading
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
from made_data import DEMO

from kgcap.config.schema import Appearance, Frames, Motion, Regions, Speech
from kgcap.data.media.dense import sample_dense_frames
from kgcap.data.media.stage import sample_frames
from kgcap.extract.appearance import stage as appearance
from kgcap.extract.motion import stage as motion
from kgcap.extract.regions import stage as regions
from kgcap.extract.speech import stage as speech
from kgcap.store.arrays import Shards
from kgcap.store.parts import Resume, in_parts
from kgcap.store.regions import Detections
from kgcap.utils import stopping

# Percent-encoded, as HDF5 sorts them, these are in another order.
VIDEOS = {
    "a-b": DEMO / "videos/cat_zoom.mp4",
    "a/b": DEMO / "videos/cat_silent.mp4",
    "broken": DEMO / "captions.csv",
    "é": DEMO / "videos/rocket_pan.mp4",
}


def colours(pictures):
    return np.array([np.asarray(picture).mean(axis=(0, 1)) for picture in pictures], np.float32)


def detections(pictures):
    return [Detections(row[None], np.zeros((1, 4)), ["é"], row[:1]) for row in colours(pictures)]


@pytest.fixture
def stages(tmp_path, monkeypatch):
    """Each takes its output, its status and its folder for parts."""
    moving = SimpleNamespace(frames=2, width=3, prepare=lambda window: window[0], embed=colours)
    monkeypatch.setattr(appearance, "load_backend", lambda *_: colours)
    monkeypatch.setattr(regions, "load_backend", lambda *_: detections)
    monkeypatch.setattr(motion, "load_backend", lambda *_: moving)
    monkeypatch.setattr(speech, "load_backend", lambda *_: lambda sound: [(0.1, 0.7, f"é {len(sound)}")])
    frames, small = tmp_path / "frames.h5", Frames(short_side=32)
    sample_frames(VIDEOS, small, frames, tmp_path / "frames.json")
    spans, dense = {video: [(0, 1)] for video in VIDEOS}, {"frames": 2, "size": 32, "jpeg_quality": 90}
    return {
        "frames": lambda *paths: sample_frames(VIDEOS, small, *paths),
        "dense": lambda *paths: sample_dense_frames(VIDEOS, spans, dense, *paths),
        "motion": lambda *paths: motion.extract_motion(VIDEOS, Motion(), 2, *paths),
        "speech": lambda *paths: speech.transcribe_videos(VIDEOS, Speech(backend="whisper"), *paths),
        "appearance": lambda output, _, parts: appearance.extract_appearance(
            frames, Appearance(backend="timm"), output, parts
        ),
        "regions": lambda output, _, parts: regions.extract_regions(
            frames, Regions(backend="detr"), output, parts
        ),
    }


@pytest.mark.parametrize("name", ["frames", "dense", "motion", "speech", "appearance", "regions"])
def test_a_stopped_shard_continues_and_ends_the_same(stages, name, tmp_path, monkeypatch):
    def files(folder):
        return {path.name: path.read_bytes() for path in (tmp_path / folder).iterdir()}

    stages[name](tmp_path / "whole/data", tmp_path / "whole/status", None)
    monkeypatch.setattr(stopping, "asked", threading.Event())
    stopping.asked.set()
    for stops in itertools.count():
        with suppress(stopping.StoppedError):
            stages[name](tmp_path / "cut/data", tmp_path / "cut/status", Resume(tmp_path / "parts"))
            break
        assert not (tmp_path / "cut").exists()
        assert stops < len(VIDEOS)
    assert stops == (3 if name in ("appearance", "regions") else 4)
    assert files("cut") == files("whole")
    if status := files("cut").get("status"):
        assert list(json.loads(status)["seconds"]) == ["a-b", "a/b", "é"]
        assert list(json.loads(status)["problems"]) == ["broken"]


@pytest.mark.parametrize("name", ["frames", "dense", "motion", "speech", "appearance", "regions"])
def test_unchanged_videos_are_taken_over_with_the_same_bytes(stages, name, tmp_path, monkeypatch):
    data, status = tmp_path / "shard/data", tmp_path / "shard/status"
    stages[name](data, status, None)
    whole = {path: path.read_bytes() for path in data.parent.iterdir()}
    for video in "a-b", "é":
        monkeypatch.setitem(VIDEOS, video, tmp_path / "gone.mp4")
    looked = []
    for module, model in (appearance, colours), (regions, detections):
        monkeypatch.setattr(
            module, "load_backend", lambda *_, own=model: lambda seen: looked.append(1) or own(seen)
        )
    stages[name](data, status, Resume(tmp_path / "parts", data, {"a-b", "é", "broken"}))
    assert {path: path.read_bytes() for path in whole} == whole
    if name == "appearance":
        assert len(looked) == 1


def test_a_crash_loses_only_the_video_under_way(tmp_path, monkeypatch):
    monkeypatch.setattr(stopping, "SECONDS_BETWEEN_SAVES", 0)
    with pytest.raises(MemoryError), in_parts("abc", Resume(tmp_path / "parts")) as parts:
        for video in parts.remaining:
            with parts.group(video) as group:
                group["try"] = 1
                if video == "b":
                    raise MemoryError
    with in_parts("abc", Resume(tmp_path / "parts")) as parts:
        for video in parts.remaining:
            with parts.group(video) as group:
                group["try"] = 2
        parts.join(tmp_path / "all.h5", "frames", {})
    assert [Shards([tmp_path / "all.h5"], "frames")[video]["try"][()] for video in "abc"] == [1, 2, 2]


@pytest.mark.parametrize("told", [False, True])
def test_a_finished_job_keeps_its_parts_only_if_told_to_stop(told, tmp_path):
    script = f"""
import os, signal, types
from snakemake.iocontainers import Namedlist
from kgcap.workflow.jobs import resumable
job = types.SimpleNamespace(
    rule="r", wildcards=[], log=["r.log"], threads=1, resources={{}}, params={{}}, input=Namedlist(),
    output=["results/data/a.h5"],
)
with resumable(job) as folder:
    folder.mkdir(parents=True)
    (folder / "part").touch()
    {told} and os.kill(os.getpid(), signal.SIGTERM)
"""
    assert bool(subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode) == told
    assert len(list(tmp_path.glob("results/resume/data/a/*/part"))) == told


@pytest.mark.parametrize("harm", ["byte", "cut", "lost"])
def test_a_damaged_part_is_done_again_with_those_after_it(tmp_path, monkeypatch, harm):
    monkeypatch.setattr(stopping, "SECONDS_BETWEEN_SAVES", 0)
    with in_parts("abc", Resume(tmp_path)) as parts:
        for video in "abc":
            with parts.group(video) as group:
                group["values"] = np.frombuffer(b"stored values", np.uint8)
    part = tmp_path / "000001.h5"
    content = part.read_bytes()
    part.write_bytes(content.replace(b"stored", b"spoilt") if harm == "byte" else content[:-9])
    if harm != "byte":
        part.with_suffix(".sha256").unlink()
    if harm == "lost":
        part.unlink()
    with in_parts("abc", Resume(tmp_path)) as parts:
        assert parts.remaining == ["b", "c"]
