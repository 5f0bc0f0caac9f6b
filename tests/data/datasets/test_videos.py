import pytest

from kgcap.data.datasets.videos import find_files, find_videos, is_plainly_named, list_videos
from kgcap.errors import KgcapError


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize(
    "video", ["a.b", "a.b.MP4", "y/a.b", "x/y/a.b", "x/y/a.b.MP4", "./x/y/a.b", "x\\y\\a.b.MP4"]
)
def test_ways_to_name_a_video_among_side_files(tmp_path, video):
    touch(
        tmp_path, "x/y/a.b.MP4", "x/y/a.b.srt", "x/y/a.b.json", "a.b.jpg", "x/y/._a.b.MP4", ".trash/a.b.MP4"
    )
    assert find_videos(tmp_path, [video]) == ({video: tmp_path / "x/y/a.b.MP4"}, {})


def test_reasons(tmp_path):
    touch(tmp_path, "x/a.mp4", "y/a.mp4", "b.mp4", "b.webm", "c.srt", "7.mp4")
    found, reasons = find_videos(tmp_path, iter(["a", "b", "c", "007", "z/a", "x/a", "b.webm"]))
    assert found == {"x/a": tmp_path / "x/a.mp4", "b.webm": tmp_path / "b.webm"}
    assert "ambiguous" in reasons["a"] and "x/a.mp4, y/a.mp4" in reasons["a"]
    assert "b.mp4, b.webm" in reasons["b"]
    assert [video for video, reason in reasons.items() if reason.startswith("missing")] == ["c", "007", "z/a"]


def test_exact_paths_unusual_extensions_and_accents(tmp_path):
    touch(tmp_path, "a.mp4", "old/a.mp4", "b.gif", "cafe\u0301.mp4")
    found, _ = find_videos(tmp_path, ["a", "b.gif", "caf\xe9"])
    assert list(found.values()) == [tmp_path / name for name in ("a.mp4", "b.gif", "cafe\u0301.mp4")]


def test_links_are_followed_once(tmp_path):
    touch(tmp_path, "disk/a.mp4", "videos/x/b.mp4")
    folder = tmp_path / "videos"
    links = {"one": "../disk", "two": "../disk", "x/loop": "..", "x/a.mp4": "../one/a.mp4"}
    for name, target in {**links, "c.mp4": "gone", "d.mp4": "d.mp4"}.items():
        (folder / name).symlink_to(target)
    found, reasons = find_videos(folder, ["a", "two/a", "b", "c", "d"])
    assert found == {"a": folder / "one/a.mp4", "two/a": folder / "one/a.mp4", "b": folder / "x/b.mp4"}
    assert list(reasons) == ["c", "d"]


def test_missing_folder(tmp_path):
    with pytest.raises(KgcapError, match=r"absent.*dataset.videos"):
        find_videos(tmp_path / "absent", ["a"])


def test_a_v_prefix_may_be_on_either_side_but_takes_no_other_videos_file(tmp_path):
    for name in "v_a.mp4", "b.webm", "c.mp4", "v_d.mp4", "d.mp4":
        (tmp_path / name).touch()
    found, reasons = find_videos(tmp_path, ["a", "v_b", "c", "v_c", "d", "v_d"])
    assert [path.name for path in found.values()] == ["v_a.mp4", "b.webm", "c.mp4", "d.mp4", "v_d.mp4"]
    assert list(reasons) == ["v_c"]


def test_a_gif_is_a_video_unless_it_is_the_preview_of_one(tmp_path):
    touch(tmp_path, "a.GIF", "b.gif", "b.mp4")
    assert find_videos(tmp_path, "ab") == ({"a": tmp_path / "a.GIF", "b": tmp_path / "b.mp4"}, {})
    assert tmp_path / "a.GIF" in list_videos(tmp_path)


@pytest.mark.parametrize("video", ["-a_1", "v_-a_1", "-a_1.webm", "x/-a_1"])
def test_a_download_is_found_by_the_id_after_its_title(tmp_path, video):
    name = "x/Mr. Bean [HD] [-a_1]"
    touch(tmp_path, f"{name}.webm", f"{name}.en.vtt", f"{name}.webm.part", f"{name}.info.json")
    assert find_videos(tmp_path, [video, "HD"])[0] == {video: tmp_path / f"{name}.webm"}
    assert find_files(tmp_path, [video], [".en.vtt"], "")[0] == {video: tmp_path / f"{name}.en.vtt"}


def test_an_id_after_a_title_is_the_last_resort(tmp_path):
    touch(tmp_path, "a.mp4", "One [a].mp4", "Part [1].mp4", "Old [b].mp4", "New [b].mp4")
    found, reasons = find_videos(tmp_path, ["a", "Part [1]", "1", "b"])
    assert found == {"a": tmp_path / "a.mp4", "Part [1]": tmp_path / "Part [1].mp4"}
    assert [reason.partition(":")[0] for reason in reasons.values()] == ["missing", "ambiguous"]


def test_which_names_are_plain(tmp_path):
    touch(tmp_path, "a.mp4", "b.gif", "c.gif", "T [d].mp4", "T [e].mp4", "f/1.jpg", "fps.txt")
    found, _ = find_videos(tmp_path, ["a", "b", "c.gif", "d", "T [e]", "f"])
    assert [video for video, path in found.items() if not is_plainly_named(video, path)] == ["b", "d", "f"]
