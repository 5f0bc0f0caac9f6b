import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgcap.data.datasets.readers import read_annotations
from kgcap.data.delimited import MAX_LINE
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip

CLEAN = """video,start,end,caption,split
007,0,65.5,"A man cuts, then cries",train
007,0,65.5,A crêpe,train
a/b.mp4,,,A dog,val
"""
CLIPS = [
    Clip("007@0-65.5", "007", 0, 65.5, "train", ("A man cuts, then cries", "A crêpe")),
    Clip("a/b.mp4", "a/b.mp4", None, None, "val", ("A dog",)),
]
SAVED = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": 'My "video, caption list\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,,\n\n"),
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "header spelling": CLEAN.replace("video,start,end,caption", " Video_ID , START (s),End Time, Caption"),
    "repeated header": CLEAN.replace("a/b", "video,start,end,caption,split\na/b"),
    "split names": CLEAN.replace("train", "Training").replace("val", "dev"),
    "clock times": CLEAN.replace("0,65.5", "0:00,1:05.5", 1).replace("0,65.5", "0.0,0:01:05.500"),
    "pandas index": "," + CLEAN.replace("\n", "\n9,", 3),
    "semicolons": "caption;end;start;split;video\nA man cuts, then cries;65,5;0;train;007\n"
    "A crêpe;65,500;0;train;007\nA dog;;;validation;a/b.mp4",
    "tabs": CLEAN.replace(",", "\t").replace("\t then", ", then").replace('"', ""),
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_give_the_same_clips(write, form):
    annotations = read_annotations(write(SAVED[form]))
    assert (annotations.format, annotations.clips, annotations.problems) == ("table", CLIPS, [])


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("1:05.1", 65.1), ("90:00", 5400), ("1:01:05,250", 3665.25), ("0,125", 0.125), ("1.250", 1.25)]
    + [(text, 1250.5) for text in ("1,250.5", "1.250,5", "1\xa0250,5")],
)
def test_times(write, text, seconds):
    (clip,) = read_annotations(write(f"video;start;end;caption\na;0;{text};x")).clips
    assert (clip.end, clip.id) == (seconds, f"a@0-{seconds}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("video,strat,end,caption\na,1,2,x", "line 1: unknown column 'strat'. Rename it 'start'"),
        ("video,caption,spilt\na,x,test", "line 1: unknown column 'spilt'. Rename it 'split'"),
        ("video,start_ms,end_ms,caption\na,1,2,x", "line 1: unknown column 'start ms'"),
        ("video,start,caption\na,1,x", "line 1: .*both or neither"),
        ("video,caption,Caption\na,x,y", "line 1: two columns mean 'caption'"),
        ("video,caption\na,x\nb,cuts, then cries", "line 3: .*then cries.*double quotes"),
        ("video,caption,\na,cuts, then cries,", "line 2: .*double quotes"),
        ("video,caption,notes\na,cuts, then cries,", "line 2: .*double quotes"),
        ("video,caption,split\na,cuts, then cries", "line 2: 'then cries' is not a split"),
        ('title\nvideo,caption\na,"x\ny"\nb,"open\nc,z\n', "line 5: a quote is not closed"),
        ('video,caption\na,"open\nb,"closed"\n', "line 2: a quote is not closed"),
        ('video,caption\na,"open\nb,a nail of 5"\n', "line 2: .*seems to hold whole rows"),
        ("video,caption\na,x\n,y", "line 3: the video cell is empty"),
        ("video,caption,split\na,x,train\na,y,", "line 3: .*blank here and train on line 2"),
        ("video;start;end;caption\na;0;1,250;x", "line 2: the end '1,250' is ambiguous. Write 1250 or 1.250"),
        (
            "video;start;end;caption\na;0,5;1.250;x",
            "line 2: the end '1.250' is ambiguous. Write 1250 or 1,250",
        ),
        ("video,start,end,caption\na,nan,2,x", "line 2: the start 'nan'"),
        ("video,start,end,caption\na,0,1:75,x", "line 2: the end '1:75'"),
        ("video,start,end,caption\na,1,,x", "line 2: the end '' is empty"),
        ("video,start,end,caption\na,5,2,x", "line 2: the span 5 to 2"),
        ("a,x\nb,y", "header such as"),
        ("", "header such as"),
        ("video,caption\n", "no captions"),
        (CLEAN.encode("cp1252"), "as UTF-8"),
        (CLEAN.encode("utf-16"), "as UTF-8"),
        ("video,caption\na,x".encode("utf-16-le"), "as UTF-8"),
        pytest.param("video,caption\na," + "x" * MAX_LINE, "a line of over", id="long line"),
    ],
)
def test_ambiguous_tables_are_refused(write, content, message):
    with pytest.raises(KgcapError, match=f"captions.csv.*{message}"):
        read_annotations(write(content))


def test_oddities_are_reported(write):
    annotations = read_annotations(write("video,caption,notes\nbeach,x,\nBeach.mp4,y,\ncat,,later"))
    assert [clip.id for clip in annotations.clips] == ["beach", "Beach.mp4"]
    column, empty, spelling = annotations.problems
    assert "'notes' is not read" in column
    assert "'beach' (line 2) and 'Beach.mp4' (line 3)" in spelling
    assert "line 4: 'cat' has no caption" in empty


@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from(["007", "7", "-a", "a b.mp4"]),
            st.lists(st.sampled_from(["é", "a, b", "a; b", '"', "a\nb", "|", "'"]), min_size=1).map(" ".join),
        ),
        min_size=1,
    ),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_what_a_csv_writer_saves_is_read_back(tmp_path_factory, rows, delimiter, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([("video", "caption"), *rows])
    path = tmp_path_factory.mktemp("table") / "captions.csv"
    path.write_bytes(text.getvalue().encode())
    pairs = [(clip.id, caption) for clip in read_annotations(path).clips for caption in clip.captions]
    assert sorted(pairs) == sorted(rows)
