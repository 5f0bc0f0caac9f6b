from dataclasses import replace

import pytest
from made_data import add_words, animal_sources, write_region_shard

from kgcap.config.schema import Recipe
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip, write_clips
from kgcap.store.knowledge import Fact, write_knowledge
from kgcap.store.sources import Sources
from kgcap.store.status import Status, write_status
from kgcap.store.transcripts import Segment, write_transcripts
from kgcap.training.examples import Examples

CLIPS = [
    Clip("early", "v", 0, 2, "train", ("Add the oil.", "add salt")),
    Clip("late", "v", 2, 4, "val", ("secret caption",)),
    Clip("beyond", "v", 9, 12, "val", ("after the end",)),
    Clip("lost", "missing", None, None, "test", ("no video",)),
]


@pytest.fixture
def sources(tmp_path, monkeypatch):
    write_clips(tmp_path / "clips.parquet", {}, CLIPS)
    write_transcripts(tmp_path / "speech.parquet", {}, {"v": [Segment(0, 4, "Pour oil, sprinkle sumac.")]})
    oil, bowl = (
        Fact("oil", "IsA", "liquid fat", "general", "head"),
        Fact("tahini", "AtLocation", "bowl", "general", "tail"),
    )
    write_knowledge(
        tmp_path / "k.h5", {}, [("early", {"oil": [(oil, 0.5)]}), ("late", {"bowl": [(bowl, 0.5)]})]
    )
    regions = write_region_shard(tmp_path / "r.h5", {"v": [["oil", "frying pan"]] * 4 + [["bowl"]] * 4})
    stored = Sources(
        tmp_path / "clips.parquet",
        regions=[regions],
        transcripts=[tmp_path / "speech.parquet"],
        knowledge=[tmp_path / "k.h5"],
    )
    return add_words(stored, monkeypatch, min_count=2)


def recipe(**tokens):
    return Recipe(tokens=tokens)


def text(examples, ids):
    return " ".join(examples.data.vocabulary.words[index] for index in ids.flatten() if index)


def test_a_clip_reads_its_own_span_and_nothing_becomes_unknown(sources):
    examples = Examples(sources, recipe(region_frames=1))
    context = examples.context(CLIPS[:2])
    assert [text(examples, row) for row in context.transcript] == ["pour oil", "sprinkle sumac"]
    assert [text(examples, row) for row in context.labels] == ["oil frying pan", "bowl"]
    assert [text(examples, row) for row in context.far_ends] == ["liquid fat", "tahini"]
    assert context.far_ends[0, 0].any() and not context.far_ends[0, 1].any()
    assert context.has_region.tolist() == [[True, True], [True, False]]
    assert examples.data.vocabulary.relations == ["IsA"]
    assert context.relations[:, 0, 0].tolist() == [1, 0]


def test_vocabulary_is_tiered_and_has_no_word_from_other_splits_captions(sources):
    vocabulary = Examples(sources, recipe()).data.vocabulary
    assert vocabulary.words[4 : vocabulary.writable] == ["add"]
    assert vocabulary.words[vocabulary.writable : vocabulary.trained] == [
        "fat",
        "frying",
        "liquid",
        "oil",
        "pan",
        "pour",
    ]
    assert vocabulary.words[vocabulary.trained :] == ["bowl", "sprinkle", "sumac", "tahini"]


def test_captions_are_packed_truncated_and_limited_to_the_output_vocabulary(sources):
    examples = Examples(sources, recipe(caption_words=2))
    captions = examples.captioner.next_words([["Add oil now.", "add"], ["..."]])
    assert text(examples, captions.words[0]) == "<start> add <unk> <start> add"
    assert text(examples, captions.targets[0]) == "add <unk> <end> add <end>"
    assert captions.positions.tolist() == [[0, 1, 2, 0, 1], [0] * 5]


def test_limits_keep_the_best_regions_and_the_first_words(sources):
    examples = Examples(sources, recipe(regions=4, transcript_words=1))
    context = examples.context(CLIPS[:1])
    assert (text(examples, context.labels), text(examples, context.transcript)) == ("oil oil oil oil", "pour")


def test_video_steps_are_limited_and_padded_only_to_the_longest(tmp_path, monkeypatch):
    examples = Examples(animal_sources(tmp_path, monkeypatch), recipe(video_steps=5))
    clips = examples.clips("train")
    assert examples.context(clips[:2]).has_video.tolist() == [[True, True, False], [True] * 3]
    assert examples.context(clips[:5]).has_video.sum(1).tolist() == [2, 3, 4, 5, 5]


def test_clips_without_pictures_are_left_out(sources):
    examples = Examples(sources, recipe())
    assert [clip.id for clip in examples.clips("val")] == ["late"]
    with pytest.raises(KgcapError, match=r"test split.*skipped\.json"):
        examples.clips("test")


def test_a_run_on_speech_alone_needs_no_frames(sources):
    write_status(sources.transcripts[0].with_suffix(".json"), {}, Status(seconds={"v": 4.0}))
    examples = Examples(replace(sources, regions=[], knowledge=[]), recipe())
    context = examples.context(examples.clips("train"))
    assert (text(examples, context.transcript), context.has_region.numel()) == ("pour oil", 0)
