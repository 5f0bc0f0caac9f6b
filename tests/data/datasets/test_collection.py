import json

import pytest

from kgcap.cli import main
from kgcap.data.datasets.collection import AnnotationFile, collect
from kgcap.data.datasets.stage import make_clips
from kgcap.errors import KgcapError
from kgcap.workflow.preflight.video_index import look_for_videos

CORPUS = """VideoID,Start,End,WorkerID,Source,AnnotationTime,Language,Description
-ab,1,5,7,clean,9,English,A cat.
c_d,0,9,7,clean,9,English,A dog.
out,2,3,7,clean,9,English,A bird.
"""
MAPPING = "-ab_1_5 vid1\nc_d_0_9 vid1301\n"


def joined(format, *paths):
    return collect(format, [path if isinstance(path, tuple) else AnnotationFile(path) for path in paths])


def summary(capsys, *arguments):
    assert main(["dataset", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def spans(video, *ends):
    return {video: {"timestamps": [[0, end] for end in ends], "sentences": [f"to {end}" for end in ends]}}


def test_activitynet_takes_splits_from_names_and_keeps_reference_sets_apart(write):
    files = write(spans("a", 3), "train.json"), write(spans("b", 9, 4), "val_1.json")
    clips = joined("activitynet", *files, write(spans("b", 5), "anet_entities_val_2.json")).clips
    assert [(clip.id, clip.end, clip.split, clip.reference_set) for clip in clips] == [
        ("a#0", 3, "train", 1),
        ("b#0", 9, "val", 1),
        ("b#1", 4, "val", 1),
        ("b#0", 5, "val", 2),
    ]


def test_a_given_split_wins_over_the_name(write):
    path = write([{"videoID": "a_000001_000011", "enCap": ["x"]}], "vatex_public_test_english_v1.1.json")
    assert joined("vatex", path).clips[0].split == "test"
    assert joined("vatex", AnnotationFile(path, "train")).clips[0].split == "train"


@pytest.mark.parametrize(
    "mapping",
    [MAPPING, MAPPING.replace(" ", "\t"), "\ufeffname;id\r\n" + MAPPING.replace(" vid", ";VID") + ";\r\n"],
)
def test_msvds_mapping_gives_the_corpus_its_splits(write, mapping):
    collection = joined("msvd", write(CORPUS, "corpus.csv"), write(mapping, "youtube_mapping.txt"))
    assert [(clip.id, clip.split) for clip in collection.clips] == [("-ab_1_5", "train"), ("c_d_0_9", "test")]
    assert "out_2_3: not in the mapping" in collection.problems[0]


def test_msvds_file_of_all_descriptions_is_read_with_the_mapping(write):
    text = '# In English\r\n#\r\n\r\n-4wsuPCj_Bc_5_15 a squirrel, eating\r\n-4wsuPCj_Bc_5_15 "a" #1 nut\r\n'
    mapping = write("-4wsuPCj_Bc_5_15 vid1301\n", "youtube_mapping.txt")
    (clip,) = joined("msvd", write(text, "AllVideoDescriptions.txt"), mapping).clips
    assert (clip.id, clip.split, clip.captions) == (
        "-4wsuPCj_Bc_5_15",
        "test",
        ("a squirrel, eating", '"a" #1 nut'),
    )
    with pytest.raises(KgcapError, match="line 6"):
        joined("msvd", write(text + "a caption alone\n", "AllVideoDescriptions.txt"), mapping)


@pytest.mark.parametrize(
    ("mapping", "lists", "message"),
    [
        (MAPPING + "e_1_2 vid1\n", "", "line 3.*paired twice"),
        (MAPPING + "e_1_2\n", "", "line 3"),
        ("#NAME? vid7\n" + MAPPING, "", "line 1"),
        (MAPPING, "vid1\ta cat\n", "not both"),
    ],
)
def test_a_mapping_that_does_not_fit(write, mapping, lists, message):
    files = [write(CORPUS, "corpus.csv"), write(mapping, "map.txt"), *([write(lists, "l.txt")] * bool(lists))]
    with pytest.raises(KgcapError, match=message):
        joined("msvd", *files)


def test_msvds_videos_are_found_under_either_name(write, tmp_path):
    for name in "-ab_1_5.avi", "vid1301.avi":
        (tmp_path / name).touch()
    mapping = write(MAPPING, "map.txt")
    for captions in write(CORPUS, "corpus.csv"), write("vid1\ta cat\nvid1301\ta dog\n", "list.txt"):
        found = look_for_videos(tmp_path, joined("msvd", captions, mapping), 1).found
        assert [files[0].name for files in found.values()] == ["-ab_1_5.avi", "vid1301.avi"]


def test_the_command_counts_and_names_missing_videos(write, tmp_path, capsys):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep/a.MKV").touch()
    path = write(spans("v_a", 3, 0) | spans("v_b", 1), "train.json")
    counts = summary(capsys, "activitynet", path, "--videos", tmp_path)
    assert counts["splits"] == {"train": {"videos": 2, "clips": 3, "captions": 3}}
    assert counts["missing_videos"] == 1
    assert ["is empty" in counts["problems"][0], "v_b: missing" in counts["problems"][1]] == [True, True]
    assert main(["dataset", "ActivityNet", str(path)]) == 0
    assert "Problems: 1" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("format", "files", "expected"),
    [
        ("youcook2", "youcook2/youcookii*", {"train": (1333, 10337), "val": (457, 3492)}),
        (
            "activitynet",
            "activitynet/*",
            {"train": (10009, 37421), "val": (2460, 8774), "test": (2457, 8731)},
        ),
        ("msrvtt", "msrvtt/annotations/*", {"train": (6513,) * 2, "val": (497,) * 2, "test": (2990,) * 2}),
        ("msvd", "msvd/*.txt", {"train": (1200,) * 2, "val": (100,) * 2, "test": (670,) * 2}),
        ("msvd", "msvd/[cy]*", {"val": (100, 100)}),
    ],
)
def test_the_official_files_give_the_published_counts(real_data, capsys, format, files, expected):
    splits = summary(capsys, format, *sorted(real_data.glob(files)))["splits"]
    assert {split: (counts["videos"], counts["clips"]) for split, counts in splits.items()} == expected


def test_a_video_that_only_a_later_file_has_is_still_captioned(write):
    files = write(spans("a", 3), "val_1.json"), write(spans("a", 4) | spans("b", 5), "val_2.json")
    clips = joined("activitynet", *files).clips
    assert [(clip.id, clip.reference_set) for clip in clips] == [("a#0", 1), ("a#0", 2), ("b#0", 1)]


def test_a_benchmark_is_never_split_at_random(write, tmp_path, capsys):
    corpus = write(CORPUS, "corpus.csv")
    assert "youtube_mapping.txt" in summary(capsys, "msvd", corpus)["problems"][0]
    settings = {"format": "msvd", "val_share": 0.1, "test_share": 0.1, "split_seed": 0, "holdout": False}
    with pytest.raises(KgcapError, match=r"corpus\.csv.*no split.*youtube_mapping\.txt"):
        make_clips([AnnotationFile(corpus)], tmp_path / "clips.parquet", **settings)
