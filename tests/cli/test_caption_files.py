"""`kgcap caption` on awkward files, one by one and together."""

import json
import os

import numpy as np
import pytest
from made_awkward import BAD, GOOD, NAMES, still
from made_videos import write_video
from marks import long

import kgcap
from kgcap.cli import main
from kgcap.data.media import container


@pytest.fixture(scope="module")
def together(models, videos, tmp_path_factory):
    """The whole folder by TextKG, in one command."""
    file = tmp_path_factory.mktemp("together") / "all.json"
    assert main(["caption", str(videos), "--model", str(models["textkg"]), "--explain", "-o", str(file)]) == 1
    return {os.path.relpath(entry["video"], videos): entry for entry in json.loads(file.read_text())}


@pytest.mark.parametrize("name", GOOD)
def test_an_awkward_video_is_captioned(together, name):
    entry = together[name]
    assert (entry["start"], entry["end"]) == (0, pytest.approx(GOOD[name].seconds, abs=0.11))
    assert entry["caption"] == "a cat is sitting"
    assert next(iter(entry["objects"])) == "cat"
    assert ("green eyes" in entry["speech"]) == bool(entry["speech"]) == GOOD[name].speaks


def test_a_rotated_video_is_seen_upright(together):
    assert together["rotated.mp4"]["objects"]["cat"] == pytest.approx(
        together["no_audio.mp4"]["objects"]["cat"], abs=0.02
    )


@pytest.mark.parametrize("name", [*NAMES, "monday/clip.mp4", "tuesday/clip.mp4"])
def test_any_name_will_do(together, name):
    assert together[name]["caption"] == "a cat is sitting"


def test_bad_files_cost_only_themselves_and_each_gets_one_line(caption, videos, together):
    status, entries, errors = caption("cat", videos, "absent.mp4", "--json")
    assert status == 1
    assert {os.path.relpath(entry["video"], videos) for entry in entries} == together.keys()
    assert not BAD.keys() & together.keys()
    assert len(errors) == len(BAD) + 1
    for name, cause in (BAD | {"absent.mp4": "does not exist"}).items():
        assert any(f"{name} " in line and cause in line for line in errors)


def test_a_leading_dash_follows_two(caption, videos, monkeypatch):
    monkeypatch.chdir(videos)
    assert caption("cat", "--", "-x.mp4") == (0, "-x.mp4\t00:00:00.000\t00:00:00.100\ta cat is sitting\n", [])


def test_late_sound_is_heard_in_its_own_window(models, videos):
    early, late = kgcap.load_model(models["heard"]).caption(videos / "late_audio.mkv", window=2.9)
    assert (early.speech, early.objects, early.triples) == ("", {}, [])  # no detection
    assert early.caption
    assert {"cat", "eyes"} <= late.objects.keys()
    assert {triple.graph for triple in late.triples} == {"general", "specific"}


def test_what_is_past_a_limit_or_no_file_is_refused(caption, tmp_path):
    write_video(tmp_path / "long.mkv", still([0, container.MAX_HOURS * 3600 + 60]))
    write_video(tmp_path / "wide.mp4", still([0], np.zeros((16, 8200, 3), np.uint8)))
    with (tmp_path / "large.mp4").open("wb") as sparse:
        sparse.truncate(container.MAX_GIGABYTES * 10**9 + 1)
    os.mkfifo(tmp_path / "pipe.mp4")
    (tmp_path / "notes.txt").write_text("Some notes.\n" * 100)
    causes = {
        "long.mkv": "24 hours",
        "wide.mp4": "8192 pixels",
        "large.mp4": "1,000 GB",
        "pipe.mp4": "a pipe",
    }
    causes["notes.txt"] = "holds text"
    status, out, errors = caption("cat", *(tmp_path / name for name in causes))
    (tmp_path / "large.mp4").unlink()
    assert (status, out) == (1, "")
    assert [cause in line for cause, line in zip(causes.values(), errors, strict=True)] == [True] * 5


@pytest.mark.parametrize("run", [pytest.param("textkg", marks=long), "cat"])
def test_every_real_container(caption, real_data, run):
    status, entries, _ = caption(run, real_data / "containers", "--json")
    assert (status, len(entries)) == (0, 7)
    assert all(entry["caption"] and entry["end"] > 0 for entry in entries)


def test_a_video_that_is_too_long_is_refused_before_any_model_is_read(tmp_path, capsys):
    frames = still([0, container.MAX_HOURS * 3600 + 60])
    path = write_video(tmp_path / "long.mkv", frames, options={"live": "1"})
    (tmp_path / "model.json").write_text("unread")
    assert main(["caption", str(path), "--model", str(tmp_path)]) == 1
    assert "24 hours" in capsys.readouterr().err
