import html
import json
import math
from itertools import pairwise
from pathlib import Path

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgcap.errors import KgcapError
from kgcap.inference.caption import Caption, Triple
from kgcap.inference.cutting import checked_segments, read_segments, usual_window, windows
from kgcap.inference.formats import WRITERS
from kgcap.store.predictions import Word

MARKUP = "<i>a</i> & {\\an8} b\n\n2\n00:00:01,000 --> 00:00:02,000"
CLIPS = [
    Caption(0, 59.9996, MARKUP, {"cat": 0.5}, "<b>hi</b>", [Triple("cat", "IsA", "pet", "general", "cat")]),
    Caption(3725.5, 3730, "a café", concepts={"cup": 0.25}),
]


def write(format, explain=False, clips=CLIPS):
    return "".join(WRITERS[format](((Path("a\tb.mp4"), clip) for clip in clips), explain))


@pytest.mark.parametrize("format", ["srt", "vtt"])
@pytest.mark.parametrize("explain", [False, True])
def test_pysubs2_reads_the_cues_and_no_markup_in_them(format, explain):
    first, second = pysubs2.SSAFile.from_string(write(format, explain), format)
    assert [(cue.start, cue.end) for cue in (first, second)] == [(0, 60_000), (3_725_500, 3_730_000)]
    assert second.plaintext == "a café" + "\nconcepts: cup 0.25" * explain
    shown = html.unescape(first.text).replace("\N{WORD JOINER}", "")
    assert shown.startswith("<i>a</i> & {\\an8} b")
    assert "<i>" not in write(format, explain)


def test_text_has_one_line_for_each_clip():
    assert [len(line.split("\t")) for line in write("text").splitlines()] == [4, 4]
    assert write("text", True).splitlines()[1:4] == [
        "    objects: cat 0.50",
        "    speech: <b>hi</b>",
        "    triples: cat IsA pet",
    ]


def test_words_come_with_their_probability_and_source():
    words = [Word("a", 0.5, None, None), Word("cat", 0.25, "object", "tabby")]
    clips = [Caption(0, 1, "a cat", words=words)]
    assert write("text", True, clips).splitlines()[1:] == [
        '    "a" 0.50',
        '    "cat" 0.25 from object: tabby',
    ]
    (entry,) = json.loads(write("json", True, clips))
    assert entry["words"][1] == {"word": "cat", "probability": 0.25, "source": "object", "detail": "tabby"}


def test_json_keeps_the_text_and_explains_only_what_was_read():
    first, second = json.loads(write("json", True))
    assert (first["video"], first["caption"], first["triples"][0]["tail"]) == ("a\tb.mp4", MARKUP, "pet")
    assert list(second) == ["video", "start", "end", "caption", "concepts", "format_version"]
    assert json.loads(write("json", clips=[])) == []


@given(st.floats(0.01, 3000), st.floats(0.5, 500))
def test_windows_cover_a_video_with_no_sliver(duration, seconds):
    spans = windows(duration, seconds)
    assert (spans[0][0], spans[-1][1]) == (None, None)
    assert all(before[1] == after[0] for before, after in pairwise(spans))
    lengths = [(end or duration) - (start or 0) for start, end in spans]
    assert lengths[:-1] == pytest.approx([seconds] * (len(spans) - 1), abs=1e-5)
    assert min(duration, seconds / 2) - 1e-5 <= lengths[-1] <= 1.5 * seconds + 1e-5


def test_a_video_like_the_datasets_is_never_cut():
    assert [usual_window(length, {"usual": 12.3, "uncut": 45}) for length in (90, 91)] == [math.inf, 12]
    assert [usual_window(length, {"usual": 0.2, "uncut": 0}) for length in (30, 31)] == [math.inf, 1]
    assert usual_window(9000, {"usual": 0, "uncut": 0}) == 10


def test_a_column_that_may_name_the_videos_is_not_passed_over(tmp_path):
    (tmp_path / "s.csv").write_text("file,start,end\na.mp4,0,1\n")
    assert read_segments(tmp_path / "s.csv", 1) == {None: [(0, 1)]}
    with pytest.raises(KgcapError, match="one named 'file'"):
        read_segments(tmp_path / "s.csv", 2)


def test_segments_may_be_typed_in_any_way():
    assert checked_segments([("1:05.5", None), [0, 2], (None, "2.0"), (1e-7, math.inf)]) == [
        (0, 2),
        (0, None),
        (65.5, None),
    ]


@pytest.mark.parametrize("segments", [(0, 5), ["05"], [(1, 2, 3)], [(2, 2)], [(-1, 2)], [(math.nan, 2)], 5])
def test_a_wrong_segment_is_refused(segments):
    with pytest.raises(KgcapError):
        checked_segments(segments)
