import numpy as np
import pytest
from made_videos import grey
from PIL import Image

from kgcap.data.datasets.videos import find_videos, list_videos
from kgcap.data.media.audio import read_sound
from kgcap.data.media.container import BadVideo
from kgcap.data.media.video import SampledVideo
from kgcap.inference.outputs import files_for
from kgcap.workflow.preflight.video_index import VideoIndex


def write_frames(folder, names):
    """The grey level of each is ten times its place."""
    folder.mkdir(parents=True)
    for place, name in enumerate(names):
        Image.fromarray(grey(10 * place)).save(folder / name)
    return folder


@pytest.mark.parametrize("name", ["{}.png", "img_{:05d}.JPG", "take2 {}.webp", "100%d-{}_rgb.bmp"])
@pytest.mark.parametrize("rate", [b"8", "8.0\r\n".encode("utf-16"), b"\xef\xbb\xbf16/2\n"])
def test_frames_follow_their_numbers_at_the_stated_rate(tmp_path, name, rate):
    folder = write_frames(tmp_path / "set/a", map(name.format, range(1, 13)))
    (tmp_path / "fps.txt").write_text("99")
    (tmp_path / "set/fps.txt").write_bytes(rate)
    video = SampledVideo(folder, 2, 24)
    assert [(round(np.mean(picture) / 10), picture.size) for picture in video] == [
        (place, (32, 24)) for place in (0, 4, 8)
    ]
    assert (video.duration, list(read_sound(folder))) == (1.5, [])


@pytest.mark.parametrize(
    ("names", "rate", "cause"),
    [
        ("1.png", None, "no frame rate.*fps.txt"),
        ("1.png", "fast", "fps.txt holds no frame rate"),
        ("1.png", "0", "fps.txt holds no frame rate"),
        ("1.png", "0.00001", "24 hours"),
        ("", "2", "without pictures"),
        ("1.png 2.png 4.png", "2", "lacks frames between 2.png and 4.png"),
        ("1.png 1.jpg", "2", "both 1.jpg and 1.png"),
        ("1.png cover.png", "2", "cover.png has no number"),
        ("img_1.png flow_1.png", "2", "flow_1.png and img_1.png"),
    ],
)
def test_a_folder_that_would_be_misread_is_refused(tmp_path, names, rate, cause):
    folder = write_frames(tmp_path / "a", names.split())
    if rate:
        (folder / "fps.txt").write_text(rate)
    with pytest.raises(BadVideo, match=cause):
        SampledVideo(folder, 2, 320).measure()


def test_a_broken_frame_is_named(tmp_path):
    folder = write_frames(tmp_path / "a", ["1.png"])
    (folder / "2.png").write_text("not a picture")
    (folder / "fps.txt").write_text("2")
    with pytest.raises(BadVideo, match=r"2\.png"):
        list(SampledVideo(folder, 2, 320))


def test_folders_are_found_once_they_have_a_rate_and_give_way_to_files(tmp_path):
    a, b = (write_frames(tmp_path / name, ["1.png"]) for name in ("x/a", "b"))
    for name in "b.mp4", "cover.jpg", "x/cover.jpg":
        (tmp_path / name).touch()
    found, reasons = find_videos(tmp_path, ["a", "b"])
    assert (found, list_videos(tmp_path)) == ({"b": tmp_path / "b.mp4"}, [tmp_path / "b.mp4"])
    assert "fps.txt" in reasons["a"]
    (tmp_path / "fps.txt").write_text("2")
    assert find_videos(tmp_path, ["a", "b", "x"])[0] == {"a": a, "b": tmp_path / "b.mp4"}
    assert (list_videos(tmp_path), list_videos(a)) == ([b, tmp_path / "b.mp4", a], [a])
    assert files_for([a], [a], str(tmp_path), "srt") == {a: tmp_path / "a.srt"}


def test_a_changed_frame_or_rate_changes_the_shard(tmp_path):
    folder, stamps = write_frames(tmp_path / "a", ["1.png"]), set()
    for name, content in (
        ("fps.txt", "2"),
        ("fps.txt", "3"),
        ("a/1.png", "other"),
        ("a/notes.txt", "no frame"),
    ):
        (tmp_path / name).write_text(content)
        stamps.add(VideoIndex(tmp_path, {"1": {"a": [folder]}}, {}, {}).stamp("1"))
    assert len(stamps) == 3
