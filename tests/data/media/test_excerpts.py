"""Jumping into a long video gives what reading it from the start gives."""

import numpy as np
import pytest
from made_videos import grey, write_video

from kgcap.data.media import video
from kgcap.data.media.audio import SAMPLE_RATE, read_sound
from kgcap.data.media.excerpts import excerpted_length, stretches
from kgcap.data.media.video import SampledVideo

SECONDS = 310


@pytest.fixture(scope="module", params=["mp4", "mkv"])
def long_video(request, tmp_path_factory):
    def short_groups(stream):
        stream.options = {"g": "12", "bf": "2"}

    frames = [(step / 2, grey(step * 7 % 256, (32, 32))) for step in range(2 * SECONDS)]
    times = np.arange(SECONDS * 8000) / 8000
    sound = (0.5 * np.sin(2 * np.pi * 200 * times) * np.abs(np.sin(times))).astype(np.float32)
    path = tmp_path_factory.mktemp("long") / f"long.{request.param}"
    return write_video(path, frames, sound, rate=8000, prepare=short_groups)


def test_frames_are_the_same_and_few_are_decoded(long_video, monkeypatch):
    whole, decode, decoded = list(SampledVideo(long_video, 3, 32)), video.decode, []
    monkeypatch.setattr(video, "decode", lambda *given: (decoded.append(1) or own for own in decode(*given)))
    for start, end in (0, 2), (151.2, 157.9), (305, 400):
        found = list(SampledVideo(long_video, 3, 32).between(start, end))
        steps = [step for step in range(len(whole)) if start <= step / 3 < end]
        assert [time for time, _ in found] == [step / 3 for step in steps]
        assert [picture.tobytes() for _, picture in found] == [whole[step].tobytes() for step in steps]
    assert len(decoded) < 100


def test_sound_starts_where_it_is_asked_to(long_video):
    whole = np.concatenate(list(read_sound(long_video)))[300 * SAMPLE_RATE :]
    part = np.concatenate(list(read_sound(long_video, None, 300)))
    assert abs(len(part) - len(whole)) <= SAMPLE_RATE // 1000
    loudness = [np.abs(own[: 9 * SAMPLE_RATE]).reshape(90, -1).mean(axis=1) for own in (part, whole)]
    np.testing.assert_allclose(*loudness, atol=0.003)


def test_it_jumps_only_where_that_pays(long_video, tmp_path):
    assert excerpted_length(long_video, [(100, 110)]) == pytest.approx(SECONDS, abs=1)
    assert not excerpted_length(long_video, [(100, None)])
    assert not excerpted_length(write_video(tmp_path / "short.mp4", [(0, grey(0)), (200, grey(9))]), [(1, 2)])
    assert not excerpted_length(tmp_path / "missing.mp4", [(1, 2)])


def test_close_spans_are_one_stretch():
    spans = [(200, None), (None, 5), (3, 4), (20, 30), (400, 500)]
    assert stretches(spans, 1, 300) == [(0, 31), (199, 300)]
