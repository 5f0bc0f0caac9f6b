"""Each clip has a word of its own, so only copying can write it."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from made_data import seeded_vectors, write_region_shard

from kgcap.config.schema import Decoding, Recipe, Words
from kgcap.knowledge import vocabulary
from kgcap.store.clips import Clip, write_clips
from kgcap.store.knowledge import Fact, write_knowledge
from kgcap.store.memory import Recalled
from kgcap.store.sources import Sources
from kgcap.store.transcripts import Segment, write_transcripts
from kgcap.training.decoding import caption_clips
from kgcap.training.predict import load_model
from kgcap.training.stage import start, train_model

CLIPS = [
    Clip(f"w{number}", f"w{number}", 10, 12, split, (f"add the w{number} now",))
    for number, split in enumerate(["train"] * 64 + ["val"] * 2 + ["test"] * 8)
]
TEXTKG = {"width": 32, "heads": 2, "feed_forward": 32, "blocks": 1, "dropout": 0, "copying": True}
RECIPE = Recipe(
    textkg=TEXTKG | {"tuned_words": False, "tied_words": True, "seconds_before": 5},
    training={"epochs": 12, "batch_size": 8, "learning_rate": 0.01, "average_decay": 0, "keep": "last"},
)


def inputs(place, folder, monkeypatch):
    """The word is in that place alone."""
    write_clips(folder / "clips.parquet", {}, CLIPS)
    said = {"speech": (10, 12), "earlier speech": (6, 8)}
    speech = {c.id: [Segment(*said[place], f"we need {c.id} here")] for c in CLIPS if place in said}
    write_transcripts(folder / "speech.parquet", {}, speech)
    labels = {clip.id: [["table", clip.id if place == "object" else "wall"]] * 24 for clip in CLIPS}
    far = {clip.id: clip.id if place == "triple" else "wood" for clip in CLIPS}
    facts = {
        id: [Fact("table", *own, "general", "head") for own in (("IsA", "thing"), ("HasA", far[id]))]
        for id in far
    }
    write_knowledge(
        folder / "k.h5", {}, ((id, {"table": [(f, 0.0) for f in own]}) for id, own in facts.items())
    )
    sources = Sources(
        folder / "clips.parquet",
        regions=[write_region_shard(folder / "regions.h5", labels)],
        transcripts=[folder / "speech.parquet"],
        knowledge=[folder / "k.h5"],
    )
    monkeypatch.setattr(vocabulary, "load_backend", lambda *_: seeded_vectors)
    vocabulary.embed_words(sources, Words(backend="sbert", min_count=2), folder / "words.h5", wide=True)
    return replace(sources, words=[folder / "words.h5"])


@pytest.mark.parametrize("place", ["speech", "earlier speech", "object", "triple"])
def test_a_word_that_no_training_caption_has_is_copied(place, tmp_path, monkeypatch):
    sources = inputs(place, tmp_path, monkeypatch)
    train_model(sources, RECIPE, {}, tmp_path / "resume", tmp_path / "model")
    network, examples = load_model(tmp_path / "model", sources)
    clips = examples.clips("test")
    for decoding in Decoding(explain=True), Decoding(beam=3), Decoding(ranker="agreement", samples=8):
        entries = caption_clips(network, examples, clips, decoding)
        assert [entry["caption"] for entry in entries] == [clip.captions[0] for clip in clips]
        if decoding.explain:
            assert {entry["words"][2]["source"] for entry in entries} == {place.split()[-1]}


@pytest.fixture
def untrained(tmp_path, monkeypatch):
    network, examples = start(inputs("speech", tmp_path, monkeypatch), RECIPE)
    return network.eval(), examples


@torch.inference_mode()
def first_word(network, captioner, clip):
    start = torch.tensor([[captioner.tokenizer.marks.start]])
    scores, _ = network.next_word(network.encode(captioner.context([clip])), start, torch.zeros_like(start))
    return dict(zip(captioner.tokenizer.words, scores[0, 0].exp().tolist(), strict=True))


def test_the_loss_is_that_of_the_probabilities_with_which_words_are_written(untrained):
    network, examples = untrained
    network.settings = network.settings.model_copy(
        update={"external_loss_share": 1, "external_decode_share": 1}
    )
    captioner, clips = examples.captioner, [examples.inputs(clip) for clip in CLIPS[:2]]
    texts = ["we need w0 now w0", "add w1 here"]
    loss, found = network.loss(*captioner.batch(clips, [[text] for text in texts], [])), []
    with torch.inference_mode():
        for clip, text in zip(clips, texts, strict=True):
            marks, state = captioner.tokenizer.marks, network.encode(captioner.context([clip]))
            ids = [marks.start, *captioner.tokenizer.encode(text), marks.end]
            for last, wanted in pairwise(ids):
                scores, state = network.next_word(state, torch.tensor([[last]]), torch.tensor([[0]]))
                assert scores.exp().sum() == pytest.approx(1, abs=1e-5)
                found.append(-scores[0, 0, wanted].item())
    assert loss.item() == pytest.approx(np.mean(found), abs=1e-4)


def test_a_new_videos_words_can_be_written_and_leave_no_trace(untrained):
    network, examples = untrained
    captioner = examples.captioner
    remembered = Recalled(np.array(["an okapi"], object), np.ones(1), np.zeros(0, np.float32))
    changes = {"transcripts": "a quince", "memory": remembered}, {"transcripts": "a yam"}, {}
    clips = [replace(examples.inputs(CLIPS[0]), **own) for own in changes]
    written = []
    for clip in clips:
        captioner.add_words(network, clip, seeded_vectors)
        written.append({word for word, share in first_word(network, captioner, clip).items() if share})
    assert [own & {"quince", "okapi", "yam"} for own in written] == [{"quince", "okapi"}, {"yam"}, set()]
    assert "quince" not in captioner.tokenizer.ids


def test_no_noun_of_a_skipped_video_is_swapped_in(tmp_path, monkeypatch):
    sources = inputs("speech", tmp_path, monkeypatch)
    write_clips(sources.clips, {}, [*CLIPS, Clip("lost", "lost", 0, 1, "train", ("add the quince",))])
    vocabulary.embed_words(sources, Words(backend="sbert"), sources.words[0], wide=True)
    captioner = start(sources, Recipe(textkg=TEXTKG | {"swapped_nouns": 1}))[1].captioner
    assert "quince" in captioner.tokenizer.words
    assert (
        {"w0", "w63"} <= {captioner.tokenizer.words[at] for at in captioner._nouns} <= {c.id for c in CLIPS}
    )


def test_a_swapped_noun_is_the_same_in_the_caption_and_the_speech(tmp_path, monkeypatch):
    sources = inputs("speech", tmp_path, monkeypatch)
    vocabulary.embed_words(sources, Words(backend="sbert"), sources.words[0], wide=True)
    recipe = Recipe(textkg=TEXTKG | {"swapped_nouns": 1})
    _, examples = start(sources, recipe)
    captioner, clips = examples.captioner, CLIPS[:16]
    randoms = [np.random.default_rng(seed) for seed in range(len(clips))]
    context, captions = captioner.batch([*map(examples.inputs, clips)], [c.captions for c in clips], randoms)
    nouns = []
    for said, words, targets in zip(context.transcript, captions.words, captions.targets, strict=True):
        nouns.append(noun := captioner.tokenizer.words[said[2]])
        assert captioner.tokenizer.decode(said.tolist()) == f"we need {noun} here"
        assert captioner.tokenizer.decode(targets[:-1].tolist()) == f"add the {noun} now"
        assert words[1:].equal(targets[:-1])
    assert all(noun.startswith("w") for noun in nouns)
    assert sum(noun != clip.id for noun, clip in zip(nouns, clips, strict=True)) >= 14
