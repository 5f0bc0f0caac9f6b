import shutil
import subprocess

import pytest

from kgcap.data.importers.transcripts import read_file
from kgcap.errors import KgcapError
from kgcap.inference.transcripts import given_speech

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")


def said(word):
    return [(0.5, 1.5, f"Add {word}, then stir."), (2, 3, "Café")]


def mux(path, codec, languages, *more):
    """A video with a track for each language, whose text names it."""
    inputs, options = ["-f", "lavfi", "-i", "color=s=16x16:r=1:d=4"], ["-map", "0"]
    for n, language in enumerate(languages):
        text = path.with_name(f".{n}.srt")
        text.write_text(
            f"1\n00:00:00,500 --> 00:00:01,000\n<u>Add</u> {language}{n},\nthen stir.\n\n"
            f"2\n00:00:01,000 --> 00:00:01,500\nAdd <u>{language}{n}</u>,\nthen stir.\n\n"
            "3\n00:00:02,000 --> 00:00:03,000\n<i>Café</i>\n",
            "utf-8",
        )
        inputs += ["-i", text]
        options += ["-map", str(n + 1), f"-metadata:s:s:{n}", f"language={language}"]
    subprocess.run(
        ["ffmpeg", "-nostdin", "-v", "error", *inputs, *options, "-c:s", codec, *more, path], check=True
    )
    return path


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mkv", "srt"), ("a.mkv", "ass"), ("a.mp4", "mov_text"), ("a.webm", "webvtt")]
)
def test_the_track_in_the_language_is_read(tmp_path, name, codec):
    video = mux(tmp_path / name, codec, ["ger", "eng"])
    assert (read_file(video, "de"), read_file(video, "en")) == (said("ger0"), said("eng1"))
    with pytest.raises(KgcapError, match=f"{name} has subtitles in eng, ger, and `speech.language` is fr"):
        read_file(video, "fr")


def test_a_forced_track_is_last_and_times_count_from_the_start(tmp_path):
    video = mux(
        tmp_path / "a.mkv", "srt", ["und", "und"], "-disposition:s:0", "forced", "-output_ts_offset", "9"
    )
    assert read_file(video, "en") == said("und1")


def test_a_track_serves_where_there_is_no_file(tmp_path):
    videos = [mux(tmp_path / "a.mkv", "srt", ["eng"]), tmp_path / "b.mkv", mux(tmp_path / "c.mkv", "srt", [])]
    shutil.copy(videos[0], videos[1])
    (tmp_path / "speech").mkdir()
    (tmp_path / "speech/b.srt").write_text("00:01 --> 00:02\nfile\n")
    for source in tmp_path, tmp_path / "speech":
        a, b, c = given_speech(videos, source, "en").values()
        assert (a, b) == (said("eng0"), [(1, 2, "file")])
        assert "no transcript for c.mkv" in c
    assert given_speech(videos[:1], videos[0], "en") == {videos[0]: said("eng0")}


def test_a_track_in_another_encoding_is_not_blamed_on_the_video(tmp_path):
    video = mux(tmp_path / "a.mkv", "srt", ["eng"])
    video.write_bytes(video.read_bytes().replace("Café".encode(), "Cafés".encode("cp1252")))
    with pytest.raises(KgcapError, match=r"a\.mkv has subtitles that are damaged or not UTF-8"):
        read_file(video, "en")
