import json
from io import BytesIO
from pathlib import Path

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgcap.data.importers import transcript_file
from kgcap.data.importers.transcript_file import read_transcript
from kgcap.errors import KgcapError

SRT = (
    "1\n00:00:01,000 --> 00:00:02,500\nAdd the crème\nand stir.\n\n"
    "2\n01:01:02,500 --> 01:01:04,000\nBake at\n350\n\n3\n01:02:00,000 --> 01:02:01,000\n20\n"
)
SAID = [(1, 2.5, "Add the crème and stir."), (3662.5, 3664, "Bake at 350"), (3720, 3721, "20")]


def read(name, text):
    return read_transcript(Path(name), BytesIO(text.encode() if isinstance(text, str) else text))


lines = st.lists(st.text("abcé019", min_size=1, max_size=5), min_size=1, max_size=3).map(" ".join)
cues = st.tuples(st.integers(0, 4_000_000), st.integers(100, 9000), st.lists(lines, min_size=1, max_size=3))


@pytest.mark.parametrize("kind", ["srt", "vtt"])
@given(st.lists(cues, max_size=6))
def test_what_pysubs2_writes_is_read_back(kind, cues):
    subtitles, expected, now = pysubs2.SSAFile(), [], 0
    for number, (gap, length, text) in enumerate(cues):
        text = [f"w{number}", *text]
        start, now = now + gap, now + gap + length
        subtitles.append(pysubs2.SSAEvent(start, now, text=r"{\i1}" + r"\N".join(text)))
        expected.append((start / 1000, now / 1000, " ".join(text)))
    assert read(f"a.{kind}", subtitles.to_string(kind)) == expected


@pytest.mark.parametrize(
    "text",
    [
        SRT,
        "\ufeff" + SRT.replace("\n", "\r\n"),
        SRT.replace("\n", "\r"),
        SRT.replace("\n", "\r\r\n"),
        SRT.replace("\n", "\n\n").replace("at\n\n", "at "),
        SRT.replace("\n\n", "\n"),
        SRT.replace("\n", " \n").replace(",", "."),
        SRT[2:].replace("\n\n2\n", "\n\n").replace("\n\n3\n", "\n\n"),
        "My title\n\n" + SRT.replace("02,500\n", "02,500 X1:40 X2:600\n"),
    ],
)
@pytest.mark.parametrize("name", ["a.srt", "a.txt"])
def test_srt_as_people_save_it(name, text):
    assert read(name, text) == SAID


def test_webvtt_keeps_only_speech():
    text = (
        "WEBVTT - title\nKind: captions\n\nSTYLE\n::cue { color: red }\n\n"
        "intro\n00:01.000 --> 00:02.000 align:start\n<v Ann>>> Salt &amp; <b>pep</b>per,&nbsp;1 < 2\n\n"
        "NOTE check this\nlater\n\n00:02.000 --> 00:03.000\n[Music]\n\n00:03.000 --> 00:04.000\n♪ ♪\n\n"
        "00:04.000 --> 00:05.000\n(applause)\n\n00:00.000 --> 00:01.000\n- We&#39;re [loud\nbang] on\n"
    )
    assert read("a.vtt", text) == [(0, 1, "We're on"), (1, 2, "Salt & pepper, 1 < 2")]


def test_youtubes_scrolling_lines_are_read_once():
    text = (
        "WEBVTT\nKind: captions\nLanguage: en\n\n"
        "00:00:00.000 --> 00:00:02.000 align:start position:0%\n \nadd<00:00:00.500><c> oil</c>\n\n"
        "00:00:02.000 --> 00:00:02.010 align:start position:0%\nadd oil\n \n\n"
        "00:00:02.010 --> 00:00:04.000 align:start position:0%\nadd oil\nstir\n\n"
        "00:00:04.000 --> 00:00:04.010 align:start position:0%\nstir\n \n\n"
        "00:00:04.010 --> 00:00:06.000 align:start position:0%\nstir\nstir\n"
    )
    assert read("a.vtt", text) == [(0, 2, "add oil"), (2.01, 4, "stir"), (4.01, 6, "stir")]


def test_a_line_that_is_said_twice_stays():
    text = "00:01,0 --> 00:02,0\nNo.\n\n00:02,0 --> 00:03,0\nNo.\n\n00:03,0 --> 00:04,0\nNo.\nYes.\n"
    assert [segment.text for segment in read("a.srt", text)] == ["No.", "No.", "No. Yes."]


def test_what_whisper_writes_is_read_back(tmp_path):
    utils = pytest.importorskip("whisper.utils")
    segments = [{"start": start, "end": end, "text": f" {text}"} for start, end, text in SAID]
    for kind in "srt", "vtt", "json", "txt":
        utils.get_writer(kind, tmp_path)({"text": "", "segments": segments}, "a.mp4")
        expected = [(0, 0, text) for *_, text in SAID] if kind == "txt" else SAID
        assert read(f"a.{kind}", (tmp_path / f"a.{kind}").read_bytes()) == expected


def test_terminal_colours_and_control_characters_are_dropped():
    text = json.dumps({"segments": [{"start": 0, "end": 1, "text": "\x1b[32m Stir.\x1b[0m\0"}]})
    assert read("a.json", text) == [(0, 1, "Stir.")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.srt", SRT.replace("01:01:02,500 --> 01:01:04,000\n", ""), "line 6: cue 2 has no times"),
        ("a.srt", SRT.replace("-->", "->"), "line 2: .* wrong in 3 of 3 cues"),
        ("a.json", '[{"start": 1000, "end": 2500, "text": "Add the oil."}]', "milliseconds"),
        ("a.srt", SRT + "\n4\n", "cue 4 has no times"),
        ("a.srt", "<html>Not found</html>", "Give SRT or WebVTT"),
        ("a.srt", SRT.encode("cp1252"), "not UTF-8"),
        ("a.vtt", "", "is empty"),
        ("a.ass", "", "is empty"),
        ("a.json", '{"text": "stir"}', "not Whisper's JSON at segments"),
        ("a.json", '{"segments": [{"start": NaN, "end": 1, "text": "a"}]}', "segments/0/start"),
        ("a.json", '{"segments": [{"start": 2, "end": 1, "text": "a"}]}', "ends before it starts"),
    ],
)
def test_a_bad_file_is_named(name, text, message):
    with pytest.raises(KgcapError, match=f"{name}.*{message}"):
        read(name, text)


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(transcript_file, "MAX_BYTES", 10)
    with pytest.raises(KgcapError, match="holds over"):
        read("a.srt", SRT)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("01:01:04", "00:01:04"),
        ("02,500 -->", "02,500 ->"),
        ("01:01:04", "01:61:04"),
        ("\n01:01:", "\n-1:01:"),
    ],
)
@pytest.mark.parametrize("head", ["", "WEBVTT\n\n"])
def test_wrong_times_cost_one_cue_and_a_warning(caplog, head, old, new):
    assert read("a.srt", head + SRT.replace(old, new)) == [SAID[0], SAID[2]]
    assert f"a.srt, line {9 if head else 7}" in caplog.text


SEGMENTS = [{"start": start, "end": end, "text": f" {text}"} for start, end, text in SAID]
CPP = [{"offsets": {"from": 1000 * start, "to": 1000 * end}, "text": text} for start, end, text in SAID]


@pytest.mark.parametrize(
    "content",
    [
        SEGMENTS,
        {"result": {"language": "en"}, "transcription": CPP},
        {"chunks": [{"timestamp": [start, end], "text": text} for start, end, text in SAID]},
        [{"start": start, "duration": end - start, "text": text} for start, end, text in SAID],
    ],
)
def test_the_json_of_other_recognisers(content):
    assert read("a.json", json.dumps(content)) == SAID


def test_a_last_chunk_without_an_end_is_kept():
    assert read("a.json", '{"chunks": [{"timestamp": [3, null], "text": "stir"}]}') == [(3, 3, "stir")]


@pytest.mark.parametrize("start", [9, -1])
def test_a_reversed_segment_costs_itself_and_a_warning(caplog, start):
    assert read("a.json", json.dumps([*SEGMENTS, {"start": start, "end": 8, "text": "oops"}])) == SAID
    assert "a.json, segment 4" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["\ufeff", ""])
@pytest.mark.parametrize(("name", "text"), [("a.srt", SRT), ("a.json", json.dumps(SEGMENTS))])
def test_utf16(name, text, mark, encoding):
    assert read(name, (mark + text).encode(encoding)) == SAID


def test_substation_keeps_only_speech():
    subtitles = pysubs2.SSAFile.from_string(SRT + "\n4\n")
    subtitles[0].text = r"{\an8}{a remark}Add the crème\Nand stir."
    subtitles.append(pysubs2.SSAEvent(0, 900, text="check this", type="Comment"))
    subtitles.append(pysubs2.SSAEvent(0, 900, text=r"{\p1}m 0 0 l 9 9"))
    subtitles.append(subtitles[0].copy())
    assert read("a.ass", subtitles.to_string("ass")) == SAID


def test_a_line_with_two_word_times_is_no_cue():
    text = "WEBVTT\n\n00:00.000 --> 00:02.000\nadd<00:00:00.500><c> the</c><00:00:00.900><c> oil</c>\n"
    assert read("a.vtt", text) == [(0, 2, "add the oil")]


def test_ruby_text_is_not_said_again():
    text = "WEBVTT\n\n00:00.000 --> 00:02.000\n<ruby>玉<rt>たま</rt></ruby>ねぎ\n"
    assert read("a.vtt", text) == [(0, 2, "玉ねぎ")]


@pytest.mark.parametrize("kind", ["ass", "ssa"])
def test_substation_without_styles_and_after_a_remark(kind):
    text = pysubs2.SSAFile.from_string(SRT + "\n4\n").to_string(kind)
    assert read(f"a.{kind}", text) == SAID
    assert read(f"a.{kind}", "; by hand\n[Script Info]\n" + text[text.index("[Events]") :]) == SAID


def test_substation_with_other_fields_is_not_taken_for_silence():
    text = "[Script Info]\n[V4+ Styles]\n[Events]\nFormat: Layer, Start, End, Text\n"
    with pytest.raises(KgcapError, match=r"a\.ass lacks SubStation's usual ten fields"):
        read("a.ass", text + "Dialogue: 0,0:00:01.00,0:00:02.00,stir\n")


def by_whisper_cpp(*texts, **more):
    offsets = [{"from": 500 * n, "to": 500 * n + 500} for n in range(len(texts))]
    segments = [{"offsets": own, "text": text, **more} for own, text in zip(offsets, texts, strict=True)]
    return json.dumps({"transcription": segments}).encode()


def test_words_that_whisper_cpp_has_cut():
    data = by_whisper_cpp("", " Dice", " on", "ions", ",", " stir")
    assert read("a.json", data) == [(0.5, 1, "Dice"), (1, 2.5, "onions,"), (2.5, 3, "stir")]


def test_half_a_character_matters_only_in_the_speech():
    half = "葱".encode()[:2]
    data = by_whisper_cpp("洋葱", tokens=[{"text": "HALF"}]).replace(b"HALF", half)
    assert read("a.json", data) == [(0, 0.5, "洋葱")]
    with pytest.raises(KgcapError, match="not UTF-8"):
        read("a.json", by_whisper_cpp("HALF").replace(b"HALF", half))
