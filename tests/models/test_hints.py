"""Hints from the memory's words."""

import numpy as np
import pytest
import torch

from kgcap.data.clip_inputs import ClipInputs
from kgcap.models.hints import Hints, RememberedWords
from kgcap.models.tokenizer import WordTokenizer
from kgcap.store.memory import Recalled
from kgcap.store.vocabulary import END, MARKS

WORDS = [*MARKS, "a", "cat", "dog", "runs"]
shares = RememberedWords(WordTokenizer(WORDS), len(WORDS))


def remembering(*captions):
    return ClipInputs(memory=Recalled(np.array(captions, object), np.zeros(len(captions)), np.zeros(2)))


def test_a_word_counts_once_in_each_remembered_caption():
    (own,) = shares([remembering("a cat a cat", "A dog runs", "a zebra", "a cat")])
    assert own[len(MARKS) :].tolist() == [1, 0.5, 0.25, 0.25]
    assert own[END] == 1


def test_only_what_is_unusual_is_lifted_and_nothing_without_captions():
    found, hints = shares([remembering("a cat"), remembering("a dog"), remembering()]), Hints(len(WORDS), 2)
    hints.usual = found[:2].mean(dim=0)
    cat, dog, nothing = (dict(zip(WORDS, row.tolist(), strict=True)) for row in hints.lifts(found))
    assert cat["cat"] == dog["dog"] == pytest.approx(np.log(2.3 / 1.3), abs=1e-3)
    assert cat["dog"] == cat["runs"] < -1
    assert (cat["a"], cat[WORDS[END]]) == pytest.approx((0, 0), abs=1e-3)
    assert set(nothing.values()) == {0}
    assert torch.isfinite(hints.lifts(found)).all()


def test_training_and_decoding_lift_a_token_alike():
    torch.manual_seed(0)
    hints, tokens, lifts, logits = Hints(5, 2), torch.randn(3, 4, 2), torch.randn(3, 5), torch.randn(3, 4, 5)
    hints.gate.data.normal_()
    used = torch.rand(3, 4) < 0.5
    lifted = hints(logits, tokens, lifts, None)
    assert ((lifted - logits) / lifts[:, None] > 0).all()
    torch.testing.assert_close(hints(logits[used], tokens[used], lifts, used), lifted[used])
