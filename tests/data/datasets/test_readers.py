import json
import zipfile
from collections import Counter

import pytest

from kgcap.data.datasets import sources
from kgcap.data.datasets.readers import READERS, read_annotations
from kgcap.data.datasets.sources import MAX_DEPTH, load_json
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip

MSRVTT = {
    "videos": [{"video_id": "video1", "split": "validate", "start time": 3, "end time": 9}],
    "sentences": [{"video_id": "video1", "caption": " A  dog.\n"}] * 2,
}
STEP = {"segment": [1, 4], "id": 7, "sentence": "stir"}
CORPUS = "VideoID,Start,End,Source,Language,Description\n\n-a,1,5,x,English,A dog\n-a,1,5,x,German,Ein Hund\n"
SAMPLES = [
    ("msrvtt", MSRVTT, Clip("video1", "video1", None, None, "val", ("A  dog.", "A  dog."))),
    (
        "youcook2",
        {"database": {"-a": {"duration": 9, "subset": "training", "annotations": [STEP]}}},
        Clip("-a#0", "-a", 1, 4, "train", ("stir",)),
    ),
    (
        "activitynet",
        {"v_a": {"duration": 9, "timestamps": [[1, 9.01]], "sentences": [" He runs.\n"]}},
        Clip("v_a#0", "v_a", 1, 9, None, ("He runs.",)),
    ),
    ("vatex", [{"videoID": "a_01_11", "enCap": ["x"]}], Clip("a_01_11", "a_01_11", None, None, None, ("x",))),
    ("coco", {"annotations": [{"image_id": 7, "caption": "x"}]}, Clip("7", "7", None, None, None, ("x",))),
    ("paragraphs", {"a": "Stir. Serve."}, Clip("a", "a", None, None, None, ("Stir. Serve.",))),
    ("msvd", CORPUS, Clip("-a_1_5", "-a_1_5", None, None, None, ("A dog",))),
    ("msvd", 'vid1300\tx\r\n\r\n"vid1300"\t"y"', Clip("vid1300", "vid1300", None, None, "val", ("x", "y"))),
    ("table", "video\tcaption\nvid1\tx", Clip("vid1", "vid1", None, None, None, ("x",))),
]


@pytest.mark.parametrize(("format", "content", "clip"), SAMPLES)
def test_each_format_is_detected_and_read(write, format, content, clip):
    path = write(content, "annotations")
    annotations = read_annotations(path)
    assert (annotations.format, annotations.clips, annotations.problems) == (format, [clip], [])
    assert read_annotations(path, format) == annotations


@pytest.mark.parametrize(("format", "content", "clip"), SAMPLES)
def test_naming_the_wrong_format_is_an_error(write, format, content, clip):
    for other in sorted(READERS.keys() - {format}):
        with pytest.raises(KgcapError, match="sample"):
            read_annotations(write(content, "sample"), other)


def test_a_zip_is_read_in_place(write, tmp_path, monkeypatch):
    path = tmp_path / "official.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("readme.txt", "")
        archive.writestr("__MACOSX/._info.json", "")
        archive.writestr("info.json", json.dumps(MSRVTT) + " " * 5000)
    assert read_annotations(path).clips == [SAMPLES[0][2]]
    with pytest.raises(KgcapError, match="Cannot unpack"):
        read_annotations(write(path.read_bytes()[:-30], "cut.zip"))
    monkeypatch.setattr(sources, "MAX_BYTES", 1000)
    with pytest.raises(KgcapError, match="holds over"):
        read_annotations(path)


def test_odd_spans_are_kept_and_reported(write):
    spans = [[5, 2], [3, 3], [0, 1], [0, 1], [10, 12]]
    content = {"v": {"duration": 9, "timestamps": spans, "sentences": list("abcde")}}
    annotations = read_annotations(write(content, "a.json"))
    assert [(clip.id, [clip.start, clip.end]) for clip in annotations.clips] == [
        (f"v#{position}", span) for position, span in enumerate(spans)
    ]
    assert [problem.split()[-1] for problem in annotations.problems] == [
        "reversed",
        "empty",
        "repeated",
        "video",
    ]


def test_msrvtt_reports_what_it_leaves_out(write):
    content = {
        "videos": [*MSRVTT["videos"], {"video_id": "silent", "split": "test"}],
        "sentences": [*MSRVTT["sentences"], {"video_id": "stray", "caption": "x"}],
    }
    annotations = read_annotations(write(content, "a.json"))
    assert [clip.id for clip in annotations.clips] == ["video1"]
    assert [problem.split(": ")[1] for problem in annotations.problems] == ["silent", "stray"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"videos": [', "line 2: not valid JSON"),
        ('{"a": "x", "a": "y"}', "'a' is given twice"),
        ('{"a": "\\ud800"}', "at a"),
        (json.dumps(MSRVTT).encode("utf-16"), "as UTF-8"),
        ({**MSRVTT, "sentences": [{"video_id": "video1"}]}, "at sentences/0/caption"),
        ({**MSRVTT, "videos": [{"video_id": "video1", "split": "trian"}]}, "'trian' is not a split"),
        ({"v": {"timestamps": [[0, 1]], "sentences": []}}, "1 timestamps and 0 sentences"),
        ({"v": {"timestamps": [[0, float("nan")]], "sentences": ["x"]}}, "at v/timestamps/0/1"),
        ([{"image_id": 1, "caption": "x"}], "not predictions"),
    ],
)
def test_bad_json_is_named(write, content, message):
    with pytest.raises(KgcapError, match=f"a.json.*{message}"):
        read_annotations(write(content, "a.json"))


def test_a_third_column_in_an_msvd_list_is_not_taken_for_caption(write):
    with pytest.raises(KgcapError, match="line 2"):
        read_annotations(write("vid1\tx\nvid1\ty\tnote", "list.txt"))


def test_nesting_limit(write):
    assert str(load_json(write("[" * MAX_DEPTH + "]" * MAX_DEPTH))).count("[") == MAX_DEPTH
    for depth in (MAX_DEPTH + 1, 100_000):
        with pytest.raises(KgcapError, match="nested over"):
            load_json(write("[" * depth + "]" * depth))


def test_missing_file_and_unknown_format(tmp_path):
    with pytest.raises(KgcapError, match=r"Cannot read .*absent"):
        read_annotations(tmp_path / "absent")
    with pytest.raises(KgcapError, match="Choose from msrvtt"):
        read_annotations(tmp_path, "msr-vtt")


@pytest.mark.parametrize(
    ("name", "format", "videos", "clips", "problems"),
    [
        ("youcook2/youcookii_annotations_trainval.json", "youcook2", 1790, {"train": 10337, "val": 3492}, 1),
        ("youcook2/yc2_val_anet_format_para.json", "paragraphs", 457, {None: 457}, 0),
        ("activitynet/train.json", "activitynet", 10009, {None: 37421}, 4),
        ("activitynet/anet_entities_val_1.json", "activitynet", 2460, {None: 8774}, 0),
        ("activitynet/anet_entities_test_1.json", "activitynet", 2457, {None: 8731}, 0),
        ("msrvtt/annotations/train_val_annotation.zip", "msrvtt", 7010, {"train": 6513, "val": 497}, 0),
        ("msrvtt/annotations/test_videodatainfo.json.zip", "msrvtt", 2990, {"test": 2990}, 0),
        ("msvd/sents_train_lc_nopunc.txt", "msvd", 1200, {"train": 1200}, 0),
        ("msvd/sents_val_lc_nopunc.txt", "msvd", 100, {"val": 100}, 0),
        ("msvd/sents_test_lc_nopunc.txt", "msvd", 670, {"test": 670}, 0),
        ("msvd/corpus-val.csv", "msvd", 100, {None: 100}, 0),
    ],
)
def test_published_counts(real_data, name, format, videos, clips, problems):
    annotations = read_annotations(real_data / name)
    assert annotations.format == format
    assert len({clip.video for clip in annotations.clips}) == videos
    assert Counter(clip.split for clip in annotations.clips) == clips
    assert len(annotations.problems) == problems
    if format == "msrvtt":
        assert {len(clip.captions) for clip in annotations.clips} == {20}
