import json
import subprocess
import sys
import tarfile

import pytest

from kgcap.config.schema import Speech
from kgcap.data.importers import transcripts
from kgcap.data.words import split_words
from kgcap.errors import KgcapError
from kgcap.store.transcripts import read_transcripts

TABLE = 'video,start,end,text\nv_a,61.5,63,"salt, then oil"\nb.mp4,0,1,stir\nv_a,1,2.5,hello\nquiet,,,\n'


def cue(text):
    return f"WEBVTT\n\n00:01.000 --> 00:02.000\n{text}\n"


@pytest.fixture
def load(run_import):
    def load(source, videos, timed=True):
        settings = Speech(backend="files", source=str(source))
        output, status, reasons = run_import(transcripts, "transcripts", settings, videos, timed)
        return dict(read_transcripts([output])), status, reasons

    return load


def write(tmp_path, files, ending=""):
    folder = tmp_path / "speech"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    if not ending:
        return folder
    with tarfile.open(tmp_path / f"speech{ending}", "w:" + ending[5:]) as archive:
        archive.add(folder, "./speech")
    return tmp_path / f"speech{ending}"


@pytest.mark.parametrize("ending", ["", ".tar", ".tar.gz", ".tar.xz"])
def test_each_video_gets_its_best_file(tmp_path, load, ending):
    files = {
        "a.en.vtt": cue("english"),
        "a.de.vtt": cue("german"),
        "a.txt": "plain",
        "._a.en.srt": "hidden",
        "sub/v_b.SRT": cue("prefixed"),
        "c.mp4.json": json.dumps({"segments": [{"start": 1, "end": 2, "text": " whisper"}]}),
        "d.en-US.vtt": cue("regional"),
        "quiet.srt": "",
        "bad.srt": "no cues",
        "one/twin.srt": cue("one"),
        "two/twin.srt": cue("two"),
        "twin.txt": "plain",
    }
    videos = ["a", "b", "c", "d.mp4", "quiet", "bad", "twin", "v_a", "gone"]
    read, status, reasons = load(write(tmp_path, files, ending), videos)
    said = {"a": "english", "b": "prefixed", "c": "whisper", "d.mp4": "regional"}
    assert read == {video: [(1, 2, text)] for video, text in said.items()}
    assert status.seconds == dict.fromkeys(said, 2) | {"quiet": 0}
    assert "bad.srt" in status.problems["bad"]
    causes = {video: reason.partition(":")[0] for video, reason in reasons.items()}
    assert causes == {"twin": "ambiguous", "v_a": "missing", "gone": "missing"}


@pytest.mark.parametrize("ending", ["", ".tar"])
def test_any_tag_of_the_language_is_read(tmp_path, load, ending):
    tags = [
        "en-CA",
        "en-aB3-9xYz_0Q",
        "en-en-aB3",
        "en_US",
        "eng",
        "eng-US",
        "English",
        "en-x-autogen",
        "ai-en",
    ]
    files = {f"v{n}.{tag}.vtt": cue("right") for n, tag in enumerate(tags)}
    files |= {f"many.{tag}.vtt": cue("wrong") for tag in ("de", "de-en", "en-de", "en-zZ", "en-x-autogen")}
    files |= {"many.en-CA.vtt": cue("right"), "many.live_chat.json": "", "other.de-en.vtt": cue("wrong")}
    files |= {"both.en-orig.vtt": cue("wrong"), "both.en-GB.vtt": cue("right")}
    videos = [*(f"v{n}" for n in range(len(tags))), "many", "both"]
    read, _, reasons = load(write(tmp_path, files, ending), [*videos, "other"])
    assert read == {video: [(1, 2, "right")] for video in videos}
    assert "other.de-en.vtt is not marked as en" in reasons["other"]


def test_a_reversed_row_costs_itself_and_a_warning(tmp_path, load, caplog):
    read, _, _ = load(write(tmp_path, {"t.csv": TABLE.replace("1,2.5", "2.5,1")}) / "t.csv", ["a"])
    assert read == {"a": [(61.5, 63, "salt, then oil")]}
    assert "t.csv, line 4" in caplog.text


@pytest.mark.parametrize("kind", ["folder", "table"])
def test_text_without_times_needs_whole_video_clips(tmp_path, load, kind):
    folder = write(tmp_path, {"a.txt": "one\n\ntwo\n", "all.csv": "video,text\na,one\na,two\n"})
    source = folder if kind == "folder" else folder / "all.csv"
    assert load(source, ["a"], timed=False)[0] == {"a": [(0, 0, "one"), (0, 0, "two")]}
    with pytest.raises(KgcapError, match="has no times"):
        load(source, ["a"])


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeffExport\n\n" + TABLE.replace("video,start", "Video ID,Start Time").replace("\n", "\r\n"),
        TABLE.replace("61.5,63", "1:01.5,0:01:03"),
        "text;video;start;end\nsalt, then oil;v_a;61,5;63\nstir;b.mp4;0;1\nhello;v_a;1;2,500\n;quiet;;\n",
    ],
)
def test_a_table_as_people_save_it(tmp_path, load, text):
    read, status, reasons = load(write(tmp_path, {"t.csv": text}) / "t.csv", ["a", "b", "quiet", "gone"])
    assert read == {"a": [(1, 2.5, "hello"), (61.5, 63, "salt, then oil")], "b": [(0, 1, "stir")]}
    assert status.seconds == {"a": 63, "b": 1, "quiet": 0}
    assert "no row for 'gone'" in reasons["gone"]


@pytest.mark.parametrize("times", ["n/a,1", "2,1", ",", '0,"1,500"'])
def test_a_bad_time_costs_one_video(tmp_path, load, times):
    table = write(tmp_path, {"t.csv": TABLE.replace("0,1,stir", f"{times},stir")}) / "t.csv"
    read, status, _ = load(table, ["a", "b"])
    assert list(read) == ["a"]
    assert "t.csv, line 3" in status.problems["b"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.vtt", cue("one video"), "folder or tar archive"),
        ("t.csv", "video,start,text\na,1,b\n", "go together"),
        ("t.csv", "video,start_ms,end_ms,text\na,1,2,b\n", "unknown column"),
        ("t.csv", "video,start,end,text\n,1,2,b\n", "line 2: the video cell is empty"),
        ("t.csv", "video,start,end,text\na,1,2,\n", "no row with any text"),
        ("t.tar.gz", "<html>", "not a tar archive"),
    ],
)
def test_a_wrong_source_is_an_error(tmp_path, load, name, text, message):
    with pytest.raises(KgcapError, match=message):
        load(write(tmp_path, {name: text}) / name, ["a"])


@pytest.mark.parametrize("ending", [".tar", ".tar.gz"])
def test_an_archive_cut_anywhere_is_an_error(tmp_path, load, ending):
    archive = write(tmp_path, {f"{name}.vtt": cue(name) for name in "abc"}, ending)
    data = archive.read_bytes()
    cuts = range(256, len(data.rstrip(b"\0")), 256) if ending == ".tar" else range(5, len(data), 20)
    for cut in [*cuts, cuts[-1] + 1]:
        archive.write_bytes(data[: min(cut, len(data) - 1)])
        with pytest.raises(KgcapError, match="cut short"):
            load(archive, ["a"])


def test_no_importer_loads_torch():
    modules = ", ".join(f"kgcap.data.importers.{name}" for name in ("transcripts", "mart", "hdf5", "regions"))
    code = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("name", "timed", "videos", "lines"),
    [("transcripts-timed.csv", True, 319, 14150), ("transcripts-untimed.tar.gz", False, 1736, 74801)],
)
def test_youcook2s_transcripts(real_data, load, name, timed, videos, lines):
    folder = real_data / "youcook2"
    ids = list(json.loads((folder / "youcookii_annotations_trainval.json").read_text())["database"])
    read, status, _ = load(folder / name, ids, timed)
    assert (len(read), sum(map(len, read.values())), status.problems) == (videos, lines, {})


def test_split_contractions_give_the_same_words():
    assert split_words("we 're sure i ca n't, it 's gon na") == split_words("We're sure I can't, it's gonna")
