from dataclasses import replace

import pytest
import torch
from made_data import ANIMALS, animal_sources
from made_t5 import write_t5
from transformers import T5ForConditionalGeneration

from kgcap.config.schema import Decoding, Recipe
from kgcap.data.clip_inputs import ClipInputs
from kgcap.errors import KgcapError
from kgcap.extract.new_weights import prepare_weights
from kgcap.models.t5.spec import LanguageModel
from kgcap.store.clips import read_clips, write_clips
from kgcap.store.model import open_weights, read_model
from kgcap.store.transcripts import Segment, write_transcripts
from kgcap.training.decoding import caption_clips
from kgcap.training.predict import load_model
from kgcap.training.stage import start, train_model


@pytest.fixture
def sources(tmp_path, monkeypatch):
    weights = tmp_path / "t5.safetensors"
    prepare_weights("language_model", LanguageModel(model=str(write_t5(tmp_path / "t5"))), weights)
    return replace(animal_sources(tmp_path, monkeypatch), words=[], new={"language_model": [weights]})


def recipe(t5=None, **training):
    return Recipe(captioner={"backend": "t5"}, t5=t5 or {}, tokens={"video_steps": 2}, training=training)


def test_the_loss_and_each_word_are_those_of_transformers(sources, tmp_path):
    network, examples = start(replace(sources, appearance=[]), recipe())
    captioner, theirs = examples.captioner, T5ForConditionalGeneration.from_pretrained(tmp_path / "t5").eval()
    clips = [ClipInputs(transcripts="the cat is running fast"), ClipInputs(transcripts="dog")]
    captions = [["a cat runs", "cat"], ["the dog is running"]]
    context, expected = captioner.context(clips), []
    for text, present, own in zip(context.text, context.present, captions, strict=True):
        for caption in own:
            labels = torch.tensor([[*captioner.tokenizer.encode(caption), 1]])
            scores = theirs(input_ids=text[present][None], labels=labels).logits[0].log_softmax(-1)
            expected += scores.gather(1, labels.T).tolist()
    loss = network.eval().loss(context, captioner.next_words(captions))
    assert loss.item() == pytest.approx(-torch.tensor(expected).mean().item(), abs=1e-4)
    with torch.no_grad():
        state = network.encode(context)
        for word, wanted in zip([0, *labels[0, :-1]], scores, strict=True):
            found, state = network.next_word(
                state, torch.full((2, 1), word), torch.zeros(2, 1, dtype=torch.int64)
            )
            torch.testing.assert_close(found[1, 0], wanted, atol=1e-4, rtol=1e-4)


def test_it_learns_from_features_and_leaves_the_published_weights_alone(sources, tmp_path):
    settings = recipe({"frozen_layers": 1}, epochs=25, batch_size=8, learning_rate=0.01, average_decay=0)
    train_model(sources, settings, {}, tmp_path / "resume", tmp_path / "model")
    network, examples = load_model(tmp_path / "model", sources)
    for decoding in Decoding(beam=2), Decoding(ranker="agreement", samples=8):
        written = caption_clips(network, examples, examples.clips("test"), decoding)
        assert [entry["caption"].split()[1] for entry in written] == ANIMALS
    trained, published = (
        read_model(tmp_path / "model")[0],
        open_weights(*sources.new["language_model"], "language_model")[0],
    )
    assert all(torch.equal(trained[f"t5.{name}"], weight) for name, weight in published.items())


def test_the_speech_around_a_clip_is_read_apart_from_its_own(sources):
    write_clips(sources.clips, {}, [replace(clip, start=20, end=30) for clip in read_clips(sources.clips)])
    lines = {5: "long ago", 14: "before", 25: "inside", 32: "after", 40: "much later"}
    write_transcripts(
        *sources.transcripts, {}, {"v0": [Segment(at, at + 1, text) for at, text in lines.items()]}
    )
    _, examples = start(replace(sources, appearance=[], regions=[]), recipe())
    inputs = examples.inputs(read_clips(sources.clips)[0])
    assert (inputs.transcripts, inputs.speech_around) == ("inside", ("before", "after"))
    clip = read_clips(sources.clips)[0]
    assert examples.inputs(replace(clip, start=None)).speech_around == ("", "after")
    assert examples.inputs(replace(clip, end=None)).speech_around == ("before", "")


def test_captions_that_it_cannot_spell_are_refused(sources):
    write_clips(sources.clips, {}, [replace(clip, captions=("кошка",)) for clip in read_clips(sources.clips)])
    with pytest.raises(
        KgcapError, match="lacks the letters of 24 of the 24 training captions, such as 'кошка'"
    ):
        start(sources, recipe())
