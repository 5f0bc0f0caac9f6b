import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_videos import grey, write_video

from kgcap.data.media.video import SampledVideo
from kgcap.extract.motion.windows import Windows


def numbered(path, times):
    return write_video(path, [(time, grey(6 * number)) for number, time in enumerate(times)])


def number(picture):
    return round(picture.getpixel((0, 0))[0] / 6)


def by_step(path, fps, length):
    return [list(map(number, window)) for window, steps in Windows(path, fps, length) for _ in range(steps)]


def test_a_window_starts_at_its_step_and_the_last_moves_back(tmp_path):
    path = numbered(tmp_path / "a.mp4", [frame / 10 for frame in range(12)])
    assert by_step(path, 2, 4) == [[0, 1, 2, 3], [5, 6, 7, 8], [8, 9, 10, 11]]


def test_a_short_video_holds_its_last_frame(tmp_path):
    assert by_step(numbered(tmp_path / "a.mp4", [0, 0.1, 0.2]), 2, 5) == [[0, 1, 2, 2, 2]]
    assert by_step(numbered(tmp_path / "b.mp4", [0]), 2, 3) == [[0, 0, 0]]


def test_the_steps_of_a_long_still_share_one_window(tmp_path):
    path = numbered(tmp_path / "a.mp4", [0, 60, 60.1, 60.2])
    assert [steps for _, steps in Windows(path, 2, 2)] == [120, 1]


@given(
    gaps=st.lists(st.sampled_from([5, 17, 33, 42, 100, 500, 1300]), max_size=30),
    fps=st.sampled_from([0.3, 1, 2, 3, 29.97, 120]),
    length=st.sampled_from([6, 16]),
)
def test_windows_are_consecutive_frames_from_those_of_the_frames_stage(tmp_path_factory, gaps, fps, length):
    times = [sum(gaps[:count]) / 1000 for count in range(len(gaps) + 1)]
    path = numbered(tmp_path_factory.mktemp("video") / "a.mkv", times)
    starts = [min(number(picture), max(0, len(times) - length)) for picture in SampledVideo(path, fps, 32)]
    expected = [[min(start + offset, len(times) - 1) for offset in range(length)] for start in starts]
    assert by_step(path, fps, length) == expected


def test_only_one_window_is_in_memory(tmp_path):
    seen, most = [], 0
    for window, _ in Windows(numbered(tmp_path / "a.mp4", [frame / 10 for frame in range(40)]), 2, 4):
        seen += map(weakref.ref, window)
        most = max(most, sum(picture() is not None for picture in seen))
    assert (len(seen), most) == (32, 4)


@pytest.mark.parametrize("name", ["av1_video.mkv", "no_duration.webm", "video_90.mov"])
def test_real_files_have_the_steps_of_the_frames_stage(real_data, name):
    path = real_data / "containers" / name
    windows, pictures = Windows(path, 2, 16), SampledVideo(path, 2, 32)
    assert sum(steps for _, steps in windows) == sum(1 for _ in pictures)
    assert windows.duration == pictures.duration
