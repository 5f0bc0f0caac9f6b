import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_videos import clock, grey, tenths, write_video
from PIL import Image

from kgcap.data.alignment import within
from kgcap.data.clip_frames import CENTRE, crop, dense_pictures
from kgcap.data.clip_inputs import Limits
from kgcap.data.media.dense import sample_dense_frames
from kgcap.store.arrays import Shards
from kgcap.store.status import read_status


def sampled(folder, videos, spans, frames, size=32):
    settings = {"frames": frames, "size": size, "jpeg_quality": 95}
    sample_dense_frames(videos, dict.fromkeys(videos, spans), settings, folder / "d.h5", folder / "d.json")
    return Shards([folder / "d.h5"], "dense_frames"), read_status([folder / "d.json"])


def test_each_clip_gets_frames_spread_evenly_over_it(tmp_path):
    expected = {
        (None, None): [0.5, 1.5, 2.5, 3.5],
        (1.0, 1.8): [1.1, 1.3, 1.5, 1.7],
        (3.2, 60.0): [3.3, 3.5, 3.7, 3.9],
        (2.0, 2.2): [2.0, 2.0, 2.1, 2.1],
    }
    video = write_video(tmp_path / "v.mp4", clock(tenths(4)))
    shards, status = sampled(tmp_path, {"v": video}, list(expected), 4)
    for span, times in expected.items():
        pictures = dense_pictures(shards["v"], *span)
        assert [np.mean(picture) / 50 for picture in pictures] == pytest.approx(times, abs=0.045)
        assert {picture.size for picture in pictures} == {(43, 32)}
    assert len(shards["v"]["jpeg"]) == len({time for times in expected.values() for time in times})
    assert status.seconds["v"] == pytest.approx(4)


def test_small_videos_are_enlarged_and_bad_ones_skipped(tmp_path):
    (tmp_path / "broken.mp4").write_text("not a video")
    videos = {
        "broken": tmp_path / "broken.mp4",
        "narrow": write_video(tmp_path / "narrow.mp4", [(0, grey(9, (2000, 16)))]),
        "small": write_video(tmp_path / "small.mp4", clock([0])),
    }
    shards, status = sampled(tmp_path, videos, [(None, None)], 3, size=96)
    assert list(shards) == ["small"]
    assert [picture.size for picture in dense_pictures(shards["small"], None, None)] == [(128, 96)] * 3
    assert "broken.mp4 cannot be decoded" in status.problems["broken"]
    assert "narrow.mp4 is so narrow" in status.problems["narrow"]


@given(st.integers(8, 30), st.integers(8, 30), st.tuples(*[st.floats(0, 1, exclude_max=True)] * 2))
def test_a_crop_is_the_same_square_inside_every_frame(width, height, place):
    ramp = np.dstack([*np.meshgrid(range(width), range(height)), np.ones((height, width))]).astype(np.uint8)
    first, second = crop([Image.fromarray(ramp)] * 2, 8, place)
    left, top, _ = first[0, 0]
    assert (first == ramp[top : top + 8, left : left + 8]).all()
    assert (first == second).all()
    centre = crop([Image.fromarray(ramp)], 8, CENTRE)[0, 0, 0, :2]
    assert centre == pytest.approx([(width - 8) / 2, (height - 8) / 2], abs=0.5)


def test_stored_steps_are_thinned_or_repeated_to_a_fixed_number():
    assert Limits(4, repeat=True).spread(within(np.arange(12.0), 2, 10)).tolist() == [3, 5, 7, 9]
    assert Limits(4, repeat=True).spread(within(np.arange(12.0), 2, 4)).tolist() == [2, 2, 3, 3]
