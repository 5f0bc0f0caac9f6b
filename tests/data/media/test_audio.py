import numpy as np
import pytest
from made_videos import clock, tenths, tone, write_video

from kgcap.data.media.audio import SAMPLE_RATE, read_sound


def test_no_track_gives_no_sound(tmp_path):
    assert list(read_sound(write_video(tmp_path / "a.mp4", clock([0])))) == []


@pytest.mark.parametrize(("rate", "layout"), [(8000, "mono"), (44_100, "stereo"), (48_000, "5.1")])
def test_any_track_becomes_mono_at_16_khz(tmp_path, rate, layout):
    path = write_video(tmp_path / "a.mp4", clock([0]), tone(2, 440, rate), rate=rate, layout=layout)
    sound = np.concatenate(list(read_sound(path)))
    assert len(sound) / SAMPLE_RATE == pytest.approx(2, abs=0.15)
    assert np.abs(np.fft.rfft(sound[:SAMPLE_RATE])).argmax() == 440


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("start", [0, 10])
def test_late_sound_keeps_its_time_on_the_pictures_clock(tmp_path, suffix, start):
    path = write_video(tmp_path / f"a.{suffix}", clock(tenths(4), start), tone(1), sound_start=start + 2.5)
    sound = np.concatenate(list(read_sound(path)))
    assert np.argmax(np.abs(sound) > 0.1) / SAMPLE_RATE == pytest.approx(2.5, abs=0.1)
