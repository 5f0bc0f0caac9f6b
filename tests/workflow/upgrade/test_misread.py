"""The corrections of reading ask only about the videos that they change."""

import json
import shutil

import pytest
from first_release import CLIPS, CONFIG, unpack
from made_project import Project
from oracle import ffmpeg, needs_ffmpeg

from kgcap.config.schema import Speech
from kgcap.data.importers.stage import import_videos
from kgcap.store.clips import Clip, write_clips
from kgcap.store.transcripts import Segment, write_transcripts
from kgcap.workflow.reruns import miscut, misread

PLAIN = "-map 0 -map 1"
FILES = {
    "plain.mp4": (PLAIN, ""),
    "plain.ts": (PLAIN, ""),
    "plain.avi": (PLAIN, ""),
    "h264.avi": (f"{PLAIN} -c:v libx264", "pictures"),
    "hdr.mkv": (f"{PLAIN} -color_trc smpte2084", "pictures"),
    "tag.mkv": (f"{PLAIN} -colorspace ycgco", "pictures"),
    "angles.mkv": (f"{PLAIN} -map 0 -disposition:v:0 0 -disposition:v:1 default", "pictures"),
    "dubbed.mkv": (f"{PLAIN} -map 1 -disposition:a:0 0 -disposition:a:1 default", "sound"),
    "wired.mp4": (f"{PLAIN} -af pan=stereo|c0=c0|c1=-1*c0", "sound"),
}


@needs_ffmpeg
def test_each_correction_finds_its_videos(tmp_path):
    outputs = [word for name, (options, _) in FILES.items() for word in (options, "-ac 2", tmp_path / name)]
    ffmpeg("-f lavfi -i testsrc=s=64x48:r=10:d=1,format=yuv420p -f lavfi -i sine=d=1", *outputs)
    (tmp_path / "joined.ts").write_bytes(2 * (tmp_path / "plain.ts").read_bytes())
    (tmp_path / "text.mp4").write_text("no video")
    given = {"videos": {name: [str(tmp_path / name)] for name in [*FILES, "joined.ts", "text.mp4"]}}
    for find in misread.pictures, misread.sound:
        expected = [name for name, (_, kind) in FILES.items() if kind == find.__name__]
        assert find(given, tmp_path) == [*expected, "joined.ts"]


def test_an_import_is_affected_where_it_now_reads_otherwise(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nhello\n")
    settings, stored = Speech(backend="files", source=str(tmp_path)).model_dump(), tmp_path / "old.parquet"
    videos, names = {name: [tmp_path / f"{name}.srt"] for name in "ab"}, {name: name for name in "ab"}
    given = {"settings": settings, "videos": videos, "names": names, "timed": True}
    import_videos("transcripts", settings, videos, names, True, stored, tmp_path / "old.json")
    assert misread.transcripts(given, stored) == []
    write_transcripts(stored, settings, {"a": [Segment(1, 2, "hello")], "b": [Segment(1, 2, "hello hello")]})
    assert misread.transcripts(given, stored) == ["b"]


@pytest.fixture
def project(tmp_path):
    unpack(tmp_path)
    return Project(tmp_path, CONFIG | {"report": {"by_default": False}}).install()


def forget_corrections(project, stage):
    records = list(project.folder.glob(f"results/data/d/.records/{stage}/**/*.record"))
    assert records
    for record in records:
        record.write_text(json.dumps(json.loads(record.read_text()) | {"corrections": []}))


@needs_ffmpeg
def test_only_the_shard_of_an_affected_video_is_asked_about_and_redone(project):
    video = project.folder / "videos/cat_zoom.mp4"
    ffmpeg(
        "-i", video, "-c copy -bsf:v h264_metadata=transfer_characteristics=18", hdr := video.with_stem("hdr")
    )
    hdr.replace(video)
    project.kgcap("run", "frames")
    forget_corrections(project, "frames")
    before = project.stamps("results/data/d/frames/*/*.h5")

    said = project.kgcap("run", "frames", fails=True)
    assert "1 finished job: Videos with HDR" in said
    assert "This affects cat_zoom, and no other video." in said
    project.configure(corrections={"pictures": "redo"})
    project.kgcap("run", "frames")
    assert len(before.items() & project.stamps("results/data/d/frames/*/*.h5").items()) == 1

    project.configure()
    shutil.rmtree(project.folder / ".snakemake")
    assert "corrects" not in project.kgcap("run", "frames")


def test_a_video_that_is_found_only_now_is_asked_about(project):
    project.append("captions.csv", "abc,a cat is sitting,train\n")
    shutil.copy(project.folder / "videos/cat_zoom.mp4", project.folder / "videos/A cat [abc].mp4")
    before = project.stamps("results/data/d/frames/*/*.h5")
    assert "skipped as missing. This affects abc," in project.kgcap("run", "frames", fails=True)
    project.configure(corrections={"finding": "keep"})
    assert "sample_frames" not in project.planned("frames")
    project.configure(corrections={"finding": "redo"})
    project.kgcap("run", "frames")
    assert len(before.items() & project.stamps("results/data/d/frames/*/*.h5").items()) == 1


@pytest.mark.parametrize("shards", [1, 64])  # among 64, the video is alone in its shard
def test_subtitles_that_are_found_only_now_are_asked_about(project, shards):
    (folder := project.folder / "subs").mkdir()
    for name in "cat_zoom.srt", "cat_pan.en-CA.vtt", "A cup [coffee_zoom].en.srt", "rocket_pan.eng.srt":
        (folder / name).write_text("1\n00:00:01,000 --> 00:00:02,000\nhello\n")
    (folder / "rocket_pan.txt").write_text("hello")
    project.config = project.config | {
        "dataset": CONFIG["dataset"] | {"shards": shards},
        "speech": {"backend": "files", "source": "subs"},
    }
    project.configure(corrections={"finding": "keep"})
    said = project.kgcap("run", "transcripts")
    assert said.splitlines()[-1].startswith(f"{len(CLIPS) - 2} videos or clips were skipped")
    assert project.kgcap("run", "transcripts").splitlines()[-1] == said.splitlines()[-1]
    forget_corrections(project, "transcripts")

    project.configure()
    said = project.kgcap("run", "transcripts", fails=True)
    assert "This affects cat_pan, coffee_zoom, rocket_pan, and no other video." in said
    project.configure(corrections={"finding": "keep"})
    assert project.planned("transcripts") == {}
    project.configure(corrections={"finding": "redo"})
    assert project.planned("transcripts")["import_transcripts"] == min(shards, 3)


def test_text_is_affected_only_where_it_is_mostly_in_another_script(tmp_path):
    captions = {"en": "a sign says 欢迎光临", "zh": "一只狗在跑", "ru": "кошка спит", "dub": "a dog runs"}
    clips = [Clip(name, name, None, None, "train", (text,)) for name, text in captions.items()]
    write_clips(annotated := tmp_path / "clips.parquet", {}, clips)
    write_transcripts(speech := tmp_path / "speech.parquet", {}, {"dub": [Segment(0, 1, "犬が走る")]})
    (written := tmp_path / "predictions.json").write_text(json.dumps({"en": "вывеска", "dub": "a dog"}))
    files = {"clips": str(annotated), "transcripts": [str(speech)], "predictions": str(written)}
    assert miscut.words({"input": files}, tmp_path) == ["dub", "zh"]
    assert miscut.scores({"input": files}, tmp_path) == ["en", "ru", "zh"]


def test_a_graph_of_chinese_captions_is_asked_about(project):
    project.append("captions.csv", "rocket_zoom,火箭 在 发射台 上,train\n")
    project.kgcap("run", "graphs")
    forget_corrections(project, "general_graph")
    said = project.kgcap("run", "graphs", fails=True)
    assert "Now each character is one. This affects rocket_zoom, and no other video." in said
