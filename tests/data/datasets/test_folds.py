import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgcap.config.schema import Split
from kgcap.data.datasets.collection import AnnotationFile, collect
from kgcap.data.datasets.folds import divide, source_videos
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip


def clip(name, split="train", *captions):
    return Clip(name, name, None, None, split, captions or ("a cat",))


@given(st.lists(st.integers(1, 3), min_size=6, max_size=30), st.integers(2, 5), st.integers(0, 9))
def test_every_clip_is_tested_once_and_a_source_is_never_divided(sizes, folds, seed):
    sources = {f"{source}-{part}": str(source) for source, size in enumerate(sizes) for part in range(size)}
    clips, tested = [clip(name) for name in sources], Counter()
    for fold in range(1, folds + 1):
        divided = divide(clips, sources, Split(folds=folds, fold=fold, seed=seed))
        assert {own.split for own in divided} == {"train", "val", "test"}
        assert len({(sources[own.video], own.split) for own in divided}) == len(sizes)
        tested.update(own.id for own in divided if own.split == "test")
    assert tested == Counter(list(sources))


def test_too_few_source_videos_are_refused():
    with pytest.raises(KgcapError, match="2 source videos cannot fill 2 folds"):
        divide([clip(name) for name in "abc"], {"a": "x", "b": "x", "c": "y"}, Split(folds=2))


def test_a_source_is_the_youtube_video(tmp_path):
    videos = [{"video_id": "a", "url": "u"}, {"video_id": "b", "url": "u"}, {"video_id": "c_1_2"}]
    (tmp_path / "a.json").write_text(json.dumps({"videos": videos, "sentences": []}))
    clips = [clip(name) for name in ("a", "b", "c_1_2")]
    found = source_videos("msrvtt", [AnnotationFile(tmp_path / "a.json")], clips)
    assert found == {"a": "u", "b": "u", "c_1_2": "c_1_2"}
    assert source_videos("msvd", [], [clip("x_y_10_20"), clip("vid7")]) == {
        "x_y_10_20": "x_y",
        "vid7": "vid7",
    }


def test_real_clips_share_source_videos(real_data):
    files = [AnnotationFile(real_data / "msrvtt/clips/videodatainfo.json")]
    clips = collect("msrvtt", files).clips
    sources = source_videos("msrvtt", files, clips)
    assert len({(sources[own.video], own.split) for own in clips}) == len(set(sources.values())) < 800


def test_unseen_words_stay_in_the_scored_split_alone():
    clips = [
        clip("a", "train", "Add OLIVE oil.", "add oil", "an olive"),
        clip("b", "train", "chop the garlic"),
        clip("c", "val", "garlic", "garlicky soup"),
        clip("d", "test", "garlic in olive oil"),
    ]
    kept = {own.id: own.captions for own in divide(clips, {}, Split(unseen=["Garlic", "olive oil"]))}
    assert kept == {"a": ("add oil", "an olive"), "c": ("garlicky soup",), "d": ("garlic in olive oil",)}
    with pytest.raises(KgcapError, match="No caption has 'garlik'"):
        divide(clips, {}, Split(unseen="garlik"))
