"""Our additions for little data: the gist, added text, the schedule and fine-tuning."""

from dataclasses import replace

import pytest
import torch
from made_data import ANIMALS, add_words, animal_sources
from made_memory import add_memory, recaption

from kgcap.config.schema import Decoding, Recipe, Training
from kgcap.errors import KgcapError
from kgcap.models.features import Gist
from kgcap.store.clips import Clip
from kgcap.store.concepts import MARKS, ConceptLabels, write_labels
from kgcap.store.model import read_model
from kgcap.training.batches import count_epochs, epoch_batches
from kgcap.training.decoding import caption_clips
from kgcap.training.predict import load_model
from kgcap.training.stage import start, train_model

SIZES = {"width": 32, "heads": 2, "feed_forward": 32, "dropout": 0}
CAPTIONERS = {
    "gist": {"gist": SIZES},
    "textkg": {"textkg": SIZES | {"blocks": 1, "gist": True, "tied_words": True}},
    "textkg as published": {"textkg": SIZES | {"blocks": 1}},
    "cat": {
        "cat": SIZES | {"hidden": 32, "layers": 2, "top_concepts": 2, "gist": True, "objective": "next_word"}
    },
}


def recipe(kind, **training):
    training = {
        "epochs": 15,
        "batch_size": 6,
        "learning_rate": 0.01,
        "average_decay": 0,
        "keep": "last",
        **training,
    }
    return Recipe(
        captioner={"backend": kind.split()[0]}, backbone={"frames": 2}, training=training, **CAPTIONERS[kind]
    )


def inputs(kind, folder, monkeypatch, captions=None):
    folder.mkdir(exist_ok=True)
    sources = replace(animal_sources(folder, monkeypatch), regions=[], transcripts=[], words=[])
    clips = recaption(sources, captions or (lambda clip: clip.captions))
    if kind == "cat":
        words = {clip.id: " ".join(clip.captions).split() for clip in clips if clip.split == "train"}
        pieces = [*MARKS, *sorted(set().union(*words.values()))]
        write_labels(
            folder / "concepts.json", {}, ConceptLabels(pieces, {id: own[1:3] for id, own in words.items()})
        )
        sources = replace(sources, concepts=[folder / "concepts.json"])
    return add_words(sources, monkeypatch) if "textkg" in kind else sources


def trained(sources, settings):
    folder = sources.clips.with_name("model")
    train_model(sources, settings, {}, folder.with_name("resume"), folder)
    return load_model(folder, sources)


def written(network, examples):
    return [
        entry["caption"]
        for entry in caption_clips(network.eval(), examples, examples.clips("test"), Decoding())
    ]


def asleep(clip):
    return [f"one {ANIMALS[int(clip.id[1:]) % 4]} sleeps"]


@pytest.mark.parametrize("kind", CAPTIONERS)
def test_fine_tuning_starts_with_the_earlier_captions_and_learns_new_words(kind, tmp_path, monkeypatch):
    before = written(*trained(inputs(kind, tmp_path / "first", monkeypatch), recipe(kind)))
    assert [caption.split()[1] for caption in before] == ANIMALS
    sources, tuning = (
        inputs(kind, tmp_path / "second", monkeypatch, asleep),
        recipe(kind, init_from=str(tmp_path / "first")),
    )
    started = written(*start(sources, tuning))
    if kind == "cat":  # whose new concepts may tip the choice between two equally likely captions
        assert all(
            own in (f"a {a} is running", f"the {a} runs fast")
            for own, a in zip(started, ANIMALS, strict=True)
        )
    else:
        assert started == before
    assert written(*trained(sources, tuning)) == [f"one {animal} sleeps" for animal in ANIMALS]
    description = read_model(tmp_path / "second/model")[1]
    assert {"running", "sleeps"} <= set(description["words"])
    assert "starts from one trained on 24 videos" in description["notes"][0]


@pytest.mark.parametrize("kind", CAPTIONERS)
def test_the_animals_name_rests_on_the_frames(kind, tmp_path, monkeypatch):
    network, examples = trained(inputs(kind, tmp_path, monkeypatch), recipe(kind))
    entries = caption_clips(network, examples, examples.clips("test"), Decoding(explain=True))
    assert all([word["word"] for word in entry["words"]] == entry["caption"].split() for entry in entries)
    animals = [entry["words"][1] for entry in entries]
    assert min(word["probability"] for word in animals) > 0.5
    # Blank frames still give some animal.
    assert [word["source"] for word in animals].count("frames") >= 3


def test_fine_tuning_finds_what_is_usual_in_its_own_memory(tmp_path, monkeypatch):
    first = add_memory(inputs("gist", tmp_path / "first", monkeypatch), monkeypatch)
    trained(first, recipe("gist", gist_hints=True, epochs=1))
    second = add_memory(inputs("gist", tmp_path / "second", monkeypatch, asleep), monkeypatch)
    network, examples = start(second, recipe("gist", gist_hints=True, init_from=str(tmp_path / "first")))
    usual = dict(zip(examples.captioner.tokenizer.words, network.gist.hints.usual.tolist(), strict=True))
    assert (usual["sleeps"], usual["running"]) == (pytest.approx(1), 0)


def test_a_model_of_other_sizes_is_refused(tmp_path, monkeypatch):
    sources = inputs("gist", tmp_path, monkeypatch)
    trained(sources, recipe("gist", epochs=1))
    wider = recipe("gist", init_from=str(tmp_path))
    wider = wider.model_copy(update={"gist": wider.gist.model_copy(update={"feed_forward": 8})})
    with pytest.raises(KgcapError, match=r"init_from` differs from this run's in the size of layers\.0"):
        start(sources, wider)


def test_added_text_teaches_a_word_that_no_clip_has(tmp_path, monkeypatch):
    """No training clip shows a bird."""
    sources = inputs(
        "gist", tmp_path, monkeypatch, lambda clip: [] if "bird" in clip.captions[0] else clip.captions
    )
    lines = [
        f"a {animal} is running{' fast' * more}" for animal in ANIMALS for more in (1, 2) for _ in range(4)
    ]
    (added := tmp_path / "more.txt").write_text("\n".join(lines))
    network, examples = trained(add_memory(sources, monkeypatch, added), recipe("gist", gist_blind=0.7))
    assert [caption.split()[1] for caption in written(network, examples)] == ANIMALS
    assert read_model(tmp_path / "model")[1]["notes"] == [
        "The model uses added text: 32 captions from outside the dataset."
    ]


@pytest.mark.parametrize("kind", ["gist", "textkg", "cat"])
def test_hints_name_the_animal_when_the_gist_is_blank(kind, tmp_path, monkeypatch):
    sources = inputs(kind, tmp_path, monkeypatch, lambda clip: [f"{clip.captions[0]} {clip.id}"])
    sources = add_memory(sources, monkeypatch)
    monkeypatch.setattr(Gist, "forward", lambda self, frames, *_: torch.zeros(len(frames), 1, SIZES["width"]))
    for hints in True, False:
        network, examples = trained(sources, recipe(kind, gist_hints=hints))
        assert ([caption.split()[1] for caption in written(network, examples)] == ANIMALS) == hints


def test_the_memory_does_no_harm_where_clips_share_their_captions(tmp_path, monkeypatch):
    sources = add_memory(inputs("gist", tmp_path, monkeypatch), monkeypatch)
    captions = written(*trained(sources, recipe("gist", gist_hints=True)))
    assert [caption.split()[1] for caption in captions] == ANIMALS


@pytest.mark.parametrize(("captions", "epochs"), [(1250, 12), (10_000, 6), (80_000, 3)])
def test_the_schedule_follows_the_data(captions, epochs):
    clips, settings = (
        [Clip("a", "a", None, None, "train", ("a cat",) * captions)],
        Training(epochs=6, schedule="by_data"),
    )
    batches = epoch_batches(clips, [0], settings, 0)
    assert (count_epochs(batches, settings), count_epochs(batches, Training(epochs=6))) == (epochs, 6)
