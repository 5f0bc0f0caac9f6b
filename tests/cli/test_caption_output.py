"""Where `kgcap caption` writes, and what it never replaces."""

import shutil

from kgcap.inference.reader import Reader

CUE = "1\n00:00:00,000 --> 00:00:00,100\na cat is sitting\n\n"


def written(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_two_videos_with_one_name_get_their_own_subtitles(caption, videos, tmp_path):
    for name in "monday", "tuesday":
        shutil.copytree(videos / name, tmp_path / "in" / name)
    shutil.copy(videos / "av1.mkv", tmp_path / "in/monday/clip.mkv")
    shutil.copy(videos / "empty.mp4", tmp_path / "in")
    arguments = tmp_path / "in", "--format", "srt", "-o", tmp_path / "out"
    assert caption("cat", *arguments)[0] == 1
    assert written(tmp_path / "out") == ["monday/clip.mkv.srt", "monday/clip.mp4.srt", "tuesday/clip.srt"]

    (tmp_path / "in/empty.mp4").unlink()
    (tmp_path / "out/tuesday/clip.srt").write_text("the user's own")
    status, _, errors = caption("cat", *arguments)
    assert (status, len(errors), (tmp_path / "out/tuesday/clip.srt").read_text()) == (1, 3, "the user's own")
    assert caption("cat", *arguments, "--overwrite") == (0, "", [])
    assert (tmp_path / "out/tuesday/clip.srt").read_text() == CUE


def test_a_subtitles_place_does_not_depend_on_the_other_videos(caption, videos, tmp_path):
    (tmp_path / "rows.csv").write_text("video,start,end\ntuesday/clip,0,1\n")
    assert (
        caption(
            "cat", videos, "--segments", tmp_path / "rows.csv", "--format", "vtt", "-o", tmp_path / "out"
        )[0]
        == 0
    )
    assert written(tmp_path / "out") == ["tuesday/clip.vtt"]


def test_long_names_and_broken_links_cost_at_most_themselves(caption, videos, tmp_path):
    (tmp_path / "in").mkdir()
    for name in f"{'a' * 252}.ts", f"{'b' * 250}.mp4":  # the first has no room for .srt
        shutil.copy(videos / "7.mp4", tmp_path / "in" / name)
    (tmp_path / "in/gone.mp4").symlink_to("nowhere")
    status, _, errors = caption("cat", tmp_path / "in", "--format", "srt", "-o", tmp_path / "out")
    assert (status, written(tmp_path / "out")) == (1, [f"{'b' * 250}.srt"])
    assert ["shorter name" in errors[0], "no such file" in errors[1], len(errors)] == [True, True, 2]


def test_an_output_is_a_file_unless_it_looks_like_a_folder(caption, videos, tmp_path):
    video = shutil.copy(videos / "7.mp4", tmp_path)
    (tmp_path / "link.srt").symlink_to("out.txt")
    assert caption("cat", video, "--format", "srt", "-o", tmp_path / "out.txt")[0] == 0
    assert (tmp_path / "out.txt").read_text() == CUE
    assert caption("cat", video, "--json", "-o", tmp_path / "link.srt", "--overwrite")[0] == 0
    assert (tmp_path / "out.txt").read_text().startswith("[")
    assert "is a folder" in caption("cat", video, "-o", f"{tmp_path}/new/")[2][0]
    assert "one of the inputs" in caption("cat", video, "-o", video, "--overwrite")[2][0]


def test_ctrl_c_keeps_the_earlier_file_and_saves_the_captions_beside_it(
    caption, videos, tmp_path, monkeypatch
):
    def first_only(self, new_video, span, decoding):
        if span[0]:
            raise KeyboardInterrupt
        return {"caption": "a cat is sitting"}

    monkeypatch.setattr(Reader, "__call__", first_only)
    (tmp_path / "a.srt").write_text("whole")
    segments = "--segment", "0", "0.1", "--segment", "0.5", "1"
    assert (
        caption("cat", videos / "no_audio.mp4", *segments, "-o", tmp_path / "a.srt", "--overwrite")[0] == 130
    )
    assert [(tmp_path / name).read_text() for name in written(tmp_path)] == ["whole", CUE]
    assert written(tmp_path) == ["a.srt", "a.unfinished.srt"]
