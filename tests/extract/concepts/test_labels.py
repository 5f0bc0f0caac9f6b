import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_concepts import WORDS, write_pieces

from kgcap.config.schema import Concepts
from kgcap.data.wordpieces import Pieces
from kgcap.errors import KgcapError
from kgcap.extract.concepts.labels import label_concepts
from kgcap.extract.concepts.wordpieces import read_pieces
from kgcap.store.clips import Clip, write_clips
from kgcap.store.concepts import MARKS, read_labels
from kgcap.store.files import read_json


def clip(name, split, *captions):
    return Clip(name, name, None, None, split, captions)


TRAINING = [
    clip("one", "train", "A man is playing a guitar.", "the man plays a ukulele in a café"),
    clip("two", "train", "dogs are chasing a man", "a dog has a ukulele"),
]
CAPTIONS = st.lists(st.sampled_from([*WORDS.split(), "zebras", "Ran", "猫", "?"]), min_size=1).map(" ".join)


@pytest.fixture(scope="module")
def label(tmp_path_factory):
    folder = write_pieces(tmp_path_factory.mktemp("labels"))

    def run(clips, vocabulary="all", control="none"):
        write_clips(folder / "clips.parquet", {}, clips)
        settings = Concepts(model=str(folder), vocabulary=vocabulary, control=control)
        label_concepts(folder / "clips.parquet", settings, folder / "labels.json", folder / "statistics.json")
        return folder / "labels.json", read_json(folder / "statistics.json", "concept statistics")

    return run


def test_captions_in_another_script_are_refused(label):
    with pytest.raises(KgcapError, match=r"not in Latin script.*captioner\.backend: textkg"):
        label([clip("one", "train", "一只狗在海滩上奔跑")])


def test_a_control_gives_every_clip_its_own_concepts_or_a_strangers(label):
    tested = [clip("three", "test", "a dog chases a zebra", "a dog"), clip("four", "test", "a guitar")]
    oracle, shuffled = (
        read_labels(label([*TRAINING, *tested], control=control)[0]).labels
        for control in ("oracle", "shuffled")
    )
    assert (oracle["three"], oracle["four"]) == (["dog", "chase"], ["guitar"])  # training has no zebra
    assert shuffled == dict(zip(["two", "one", "four", "three"], oracle.values(), strict=True))


def test_labels_and_statistics(label):
    others = [clip("three", "test", "a zebra runs", "an okapi"), clip("four", "holdout", "it is")]
    path, statistics = label([*others, *TRAINING])
    assert read_labels(path).labels == {
        "one": ["cafe", "guitar", "man", "play"],
        "two": ["chase", "dog", "have", "man"],
    }
    assert statistics["references"] == {"three": ["run", "zebra"], "four": []}
    assert statistics["frequent"][:3] == [["man", 2], ["cafe", 1], ["chase", 1]]
    assert len(statistics["frequent"]) == 7
    assert statistics["splits"]["test"]["total_dropped"] == 1
    assert statistics["splits"]["train"] == {
        "clips": 2,
        "captions_per_clip": 2,
        "concepts_per_clip_unfiltered": 5,
        "concepts_per_clip": 4,
        "distinct_concepts": 7,
        "distinct_dropped": 1,
        "total_dropped": 2,
    }


def test_marks_come_first_and_other_pieces_keep_their_order(label):
    path, _ = label(TRAINING)
    published = (path.parent / "vocab.txt").read_text().split()
    assert read_labels(path).pieces == [*MARKS, *(piece for piece in published if piece not in MARKS)]


@pytest.mark.parametrize("vocabulary", ["all", "training"])
@given(split=st.sampled_from(["val", "test", "holdout"]), caption=CAPTIONS)
def test_other_splits_do_not_reach_the_labels(label, vocabulary, split, caption):
    alone = label(TRAINING, vocabulary)[0].read_bytes()
    assert label([clip("other", split, caption), *TRAINING], vocabulary)[0].read_bytes() == alone


@given(caption=CAPTIONS)
def test_training_vocabulary_has_just_what_captions_and_labels_need(label, caption):
    clips = [clip("one", "train", caption), clip("two", "test", "a man")]
    whole = Pieces(read_labels(label(clips)[0]).pieces)
    labels = read_labels(label(clips, "training")[0])
    expected = [whole.names[index] for index in whole.encode(caption)]
    assert [labels.pieces[index] for index in Pieces(labels.pieces).encode(caption)] == expected
    assert tuple(labels.pieces[: len(MARKS)]) == MARKS
    assert set(labels.pieces) == {*MARKS, *expected, *labels.labels["one"]}


def test_pieces_saved_on_windows_read_the_same(tmp_path):
    clean, path = read_pieces(str(write_pieces(tmp_path))), tmp_path / "vocab.txt"
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert read_pieces(str(tmp_path)) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "has no vocab.txt"),
        (b"dog\ncat\n", r"lacks \[PAD\]"),
        (b"\xff\xfe[\x00", "Cannot read"),
        ("\n".join([*MARKS, "Paris"]).encode(), "capitals"),
    ],
)
def test_bad_pieces_are_refused(tmp_path, content, message):
    if content:
        (tmp_path / "vocab.txt").write_bytes(content)
    with pytest.raises(KgcapError, match=rf"{message}.*concepts\.model"):
        read_pieces(str(tmp_path))
