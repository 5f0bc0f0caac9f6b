from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgcap.data.datasets import collection, stage
from kgcap.data.datasets.collection import AnnotationFile
from kgcap.data.datasets.splits import assign_splits, hold_out
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip, read_clips


def collect(format, paths):
    return collection.collect(format, [AnnotationFile(path) for path in paths])


def make_clips(format, paths, val_share, test_share, seed, output):
    shares = {"val_share": val_share, "test_share": test_share}
    files = [AnnotationFile(path) for path in paths]
    stage.make_clips(files, output, format=format, split_seed=seed, holdout=False, **shares)


def clips_of(count, split=None, prefix="v"):
    return [
        Clip(f"{prefix}{n}#{k}", f"{prefix}{n}", k, k + 1, split, ("x",))
        for n in range(count)
        for k in (0, 1)
    ]


def split_of(clips):
    return {clip.video: clip.split for clip in clips}


@given(count=st.integers(3, 60), val=st.floats(0, 0.49), test=st.floats(0, 0.49), seed=st.integers(0, 99))
def test_splits_are_by_video_never_empty_and_stable(count, val, test, seed):
    clips = assign_splits(clips_of(count), val, test, seed)
    splits = split_of(clips)
    assert all(splits[clip.video] == clip.split for clip in clips)
    assert set(splits.values()) == {"train", "val", "test"}
    assert split_of(assign_splits(clips_of(count)[::-1], val, test, seed)) == splits
    grown = split_of(assign_splits(clips_of(count + 1), val, test, seed))
    assert sum(grown[video] != split for video, split in splits.items()) <= 3  # at the two boundaries


def test_shares_and_seed_count():
    first, second = (split_of(assign_splits(clips_of(100), 0.1, 0.2, seed)) for seed in (0, 1))
    assert Counter(first.values()) == {"train": 70, "val": 10, "test": 20}
    assert first != second


def test_validation_is_held_out_of_training_only():
    test = clips_of(5, "test", "t")
    clips = assign_splits(clips_of(20, "train") + test, 0.25, 0.5, 0)
    assert Counter(split_of(clips).values()) == {"train": 15, "val": 5, "test": 5}
    assert clips[-10:] == test
    assert assign_splits(clips, 0.5, 0.4, 1) == clips


@pytest.mark.parametrize(
    ("clips", "share", "message"),
    [
        (clips_of(2), 0.1, "at least 3"),
        (clips_of(1, "train"), 0.1, "at least 2"),
        (clips_of(9), 0.5, "less than 1"),
        (
            clips_of(3, "train") + clips_of(1, None, "blank"),
            0.1,
            "2 of 8 clips have no split, such as blank0",
        ),
    ],
)
def test_impossible_splits(clips, share, message):
    with pytest.raises(KgcapError, match=message):
        assign_splits(clips, share, share, 0)


def test_files_are_joined(write):
    first = write("video,caption,split\nb,x,train\na,y,test", "1.csv")
    second = write("video,caption,split\nb,z,train", "2.csv")
    clips = collect("table", [first, second]).clips
    assert [(clip.id, clip.captions) for clip in clips] == [("a", ("y",)), ("b", ("x", "z"))]
    with pytest.raises(KgcapError, match=r"a is test in .*1.csv and val in .*3.csv"):
        collect("table", [first, write("video,caption,split\na,z,val", "3.csv")])
    with pytest.raises(KgcapError, match="given twice"):
        collect("table", [first, first])


def test_a_holdout_comes_from_training_videos_only():
    val = clips_of(5, "val", "t")
    clips = hold_out(clips_of(20, "train") + val, 0.25, 0)
    assert Counter(split_of(clips).values()) == {"train": 15, "holdout": 5, "val": 5}
    assert clips[-10:] == val


def test_the_output_does_not_depend_on_row_order(write, tmp_path):
    rows = [f"v{n},{start},20,{caption}" for n in range(5) for start in (2, 10) for caption in "xy"]
    outputs = [tmp_path / "1.parquet", tmp_path / "2.parquet"]
    for order, output in zip((rows, rows[::-1]), outputs, strict=True):
        make_clips("table", [write("\n".join(["video,start,end,caption", *order]))], 0.2, 0.2, 0, output)
    assert outputs[0].read_bytes() == outputs[1].read_bytes()
    clips = read_clips(outputs[0])
    assert [(clip.id, clip.captions) for clip in clips[:2]] == [
        ("v0@2-20", ("x", "y")),
        ("v0@10-20", ("x", "y")),
    ]
    assert Counter(clip.split for clip in clips) == {"train": 6, "val": 2, "test": 2}


def test_a_video_in_two_splits_is_logged(write, tmp_path, caplog):
    path = write("video,start,end,caption,split\na,0,1,x,train\na,1,2,y,val")
    make_clips("table", [path], 0.1, 0.1, 0, tmp_path / "clips.parquet")
    assert "a has clips in several splits (train, val)" in caplog.text
