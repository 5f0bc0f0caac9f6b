import numpy as np
import pytest
import torch
from made_videos import clock, grey, tenths, write_video

from kgcap.config.schema import Frames, Motion
from kgcap.data.media.stage import sample_frames
from kgcap.extract.motion import stage
from kgcap.extract.motion.extractor import Extractor
from kgcap.store.arrays import Shards
from kgcap.store.status import read_status


def extract(folder, videos, settings, fps=2):
    stage.extract_motion(videos, settings, fps, folder / "motion.h5", folder / "status.json")
    return Shards([folder / "motion.h5"], "motion"), read_status([folder / "status.json"])


@pytest.fixture
def clock_reader(monkeypatch):
    """A back end whose feature is the time shown by each of three frames."""

    def times_shown(window):
        return torch.tensor([picture.getpixel((0, 0))[0] / 50 for picture in window])

    extractor = Extractor(3, 3, times_shown, torch.nn.PReLU())
    monkeypatch.setattr(stage, "load_backend", lambda kind, settings: extractor)
    return Motion()


@pytest.mark.parametrize("fps", [0.7, 2, 25])
def test_rows_are_those_of_the_frames_stage(tmp_path, clock_reader, fps):
    videos = {"a/b.c": write_video(tmp_path / "a.mp4", clock(tenths(4.3)))}
    sample_frames(videos, Frames(fps=fps), tmp_path / "frames.h5", tmp_path / "frames.json")
    frames = Shards([tmp_path / "frames.h5"], "frames")["a/b.c"]
    shard, status = extract(tmp_path, videos, clock_reader, fps)
    motion = shard["a/b.c"]
    assert motion["times"][:].tolist() == frames["times"][:].tolist()
    assert motion.attrs["duration"] == frames.attrs["duration"]
    assert status == read_status([tmp_path / "frames.json"])
    first = np.minimum(np.floor(10 * frames["times"][:] + 1e-6) / 10, 4.0)
    assert motion["features"][:] == pytest.approx(first[:, None] + [0, 0.1, 0.2], abs=0.045)


def test_bad_videos_are_named_and_cost_only_themselves(tmp_path, clock_reader):
    random = np.random.default_rng(0)
    noise = [(time, random.integers(0, 256, (48, 64, 3), np.uint8)) for time in tenths(6)]
    cut = write_video(tmp_path / "cut.mkv", noise)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    (tmp_path / "text.mp4").write_text("not a video")
    good = write_video(tmp_path / "good.mp4", clock(tenths(1)))
    videos = {"cut": cut, "text": tmp_path / "text.mp4", "gone": tmp_path / "gone.mp4", "good": good}
    shard, status = extract(tmp_path, videos, clock_reader)
    assert list(shard) == list(status.seconds) == ["good"]
    assert shard["good"]["features"][:, 0] == pytest.approx([0, 0.5], abs=0.045)
    assert list(status.problems) == ["cut", "text", "gone"]
    assert all(videos[video].name in problem for video, problem in status.problems.items())


@pytest.mark.parametrize(("backend", "width"), [("bn-inception", 1024), ("resnext3d", 2048), ("c3d", 4096)])
def test_one_frame_and_a_change_of_resolution_give_features(tmp_path, weights, backend, width):
    wide = write_video(tmp_path / "wide.ts", [(time, grey(40)) for time in (0, 0.1)])
    tall = write_video(tmp_path / "tall.ts", [(time, grey(200, (32, 96))) for time in (0.2, 0.3)])
    (tmp_path / "joined.ts").write_bytes(wide.read_bytes() + tall.read_bytes())
    videos = {"joined": tmp_path / "joined.ts", "one": write_video(tmp_path / "one.mp4", [(0, grey(40))])}
    shard, status = extract(tmp_path, videos, Motion(backend=backend, weights=str(weights(backend))))
    assert not status.problems and status.seconds["joined"] > 0.35
    for video in videos:
        features = shard[video]["features"][:]
        assert (features.shape, features.dtype) == ((1, width), np.float32)
        assert np.isfinite(features).all() and features.std() > 0


def test_features_do_not_depend_on_the_neighbours(tmp_path, weights):
    settings = Motion(backend="resnext3d", weights=str(weights("resnext3d")))
    first = write_video(tmp_path / "first.mp4", clock(tenths(0.4)))
    second = write_video(tmp_path / "second.mp4", clock(tenths(1.8)))
    together, _ = extract(tmp_path / "together", {"first": first, "second": second}, settings, fps=1)
    alone, _ = extract(tmp_path / "alone", {"second": second}, settings, fps=1)
    features = alone["second"]["features"][:]
    assert np.array_equal(features, together["second"]["features"][:])
    assert not np.allclose(features[0], features[1])
