"""Which input a word rests on, for a made-up network whose answer is known."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from kgcap.data.clip_inputs import ClipInputs, Regions
from kgcap.models.attribution import _words_of, explain_words
from kgcap.models.cat.captioner import PieceTokenizer
from kgcap.models.interface import Network
from kgcap.models.tokenizer import WordTokenizer
from kgcap.store.concepts import MARKS
from kgcap.store.knowledge import Fact
from kgcap.store.memory import Recalled

PIECES = [*MARKS, "a", "red", "cat", "'", "s", "pur", "##r", "onion", "soft", "loud"]
LABELS = ["sofa", "lamp", "cat", "rug", "door"]
CLIP = ClipInputs(
    appearance=np.full((2, 3), 7, np.float32),
    regions=Regions(np.zeros((5, 1)), LABELS, np.ones(5)),
    transcripts="an onion",
    knowledge={
        label: [(Fact(label, "HasProperty", tail, "general", "head"), 0) for tail in tails]
        for label, tails in {"sofa": ["big", "old"], "rug": ["flat", "soft", "round"]}.items()
    },
    memory=Recalled(np.array(["a dog", "so loud", "loud"], object), np.zeros(3), np.ones(2)),
)


class Parrot(Network):
    """A piece is 20 times as likely if an input holds it. Frames that are not the usual ones show red."""

    def __init__(self):
        super().__init__()
        self.weight, self.centre = torch.nn.Parameter(torch.zeros(1)), torch.nn.Buffer(torch.ones(3))

    def encode(self, clip):
        tails = [fact.tail for label in clip.regions.labels for fact, _ in clip.knowledge.get(label, [])]
        held = " ".join([clip.transcripts, *clip.regions.labels, *tails, *clip.memory.captions]).split()
        held += ["red"] * bool((clip.appearance != 1).any())
        return torch.tensor([0.2 if piece in held and piece != "a" else 0.01 for piece in PIECES]).log()

    def next_word(self, state, words, parents):
        return state[None, None], state

    def loss(self):
        raise TypeError


def explained(caption, clip=CLIP):
    captioner = SimpleNamespace(
        tokenizer=PieceTokenizer(PIECES),
        longest_caption=20,
        context=lambda clips: SimpleNamespace(to=lambda device: clips[0]),
    )
    return explain_words(captioner, Parrot(), clip, caption)


def test_each_word_names_the_input_that_holds_it():
    assert [(word, source, detail) for word, _, source, detail in explained("a red cat onion soft loud")] == [
        ("a", None, None),
        ("red", "frames", None),
        ("cat", "object", "cat"),
        ("onion", "speech", None),
        ("soft", "triple", "rug is soft"),
        ("loud", "memory", "so loud"),
    ]


def test_a_word_of_several_pieces_has_their_product():
    words = {word.word: word.probability for word in explained("cat's purr a")}
    assert words == pytest.approx({"cat's": 0.2 * 0.01**2, "purr": 0.01**2, "a": 0.01}, rel=1e-4)


def test_a_word_that_two_inputs_hold_rests_on_neither():
    assert explained("cat", replace(CLIP, transcripts="cat"))[0].source is None


def test_a_piece_of_several_characters_is_one_word():
    tokenizer = WordTokenizer([*MARKS[:4], "男人", "在", "做饭"])
    words, owners = _words_of([4, 5, 6], tokenizer)
    assert (words, owners.tolist()) == (["男人", "在", "做饭"], [0, 1, 2])


def test_an_empty_caption_has_no_words():
    assert explained("") == []
