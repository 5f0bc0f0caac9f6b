from collections import Counter

import numpy as np
import pytest
import torch
from made_batches import one_clip, packed, random_context, random_model
from made_cat import random_cat
from made_cat import random_context as cat_context

from kgcap.config.schema import Decoding, Recipe
from kgcap.errors import KgcapError
from kgcap.models.ranking import Candidate, most_likely, ranker, training_frequencies
from kgcap.models.sampling import sample
from kgcap.models.search import search
from kgcap.models.tokenizer import STORED_MARKS
from kgcap.store.clips import Clip
from kgcap.store.memory import Recalled
from kgcap.store.vocabulary import END, UNKNOWN

CPU = torch.device("cpu")
AGREEMENT = Decoding(ranker="agreement")


def draw(model, context, clips, words=6, **settings):
    settings = Decoding(ranker="agreement", **settings)
    return sample(model, model.encode(context), clips, words, STORED_MARKS, settings, CPU)


@torch.no_grad()
def uncached(model, context, ids):
    external, internal = model(context, packed([ids]))
    return (0.8 * external.softmax(-1) + 0.2 * internal.softmax(-1)).log()


@pytest.mark.parametrize("temperature", [0.5, 1])
def test_first_words_follow_the_tempered_probabilities(temperature):
    model, context = random_model(writable=8), one_clip(random_context(), 0)
    drawn = Counter(
        ids[0]
        for seed in range(8)
        for ids, _ in draw(model, context, 1, 1, samples=500, temperature=temperature, seed=seed)[0]
    )
    expected = (uncached(model, context, [])[0, UNKNOWN + 1 :] / temperature).softmax(-1)
    assert [drawn[word] / 4000 for word in range(UNKNOWN + 1, 8)] == pytest.approx(
        expected.tolist(), abs=0.025
    )


@pytest.mark.parametrize("seed", range(3))
def test_each_sample_continues_itself_alone_and_in_any_batch(seed):
    model, context = random_model(writable=8, seed=seed), random_context(seed=seed)
    for clip, found in enumerate(draw(model, context, 2, samples=6, temperature=2)):
        own = one_clip(context, clip)
        assert [ids for ids, _ in found] == [
            ids for ids, _ in draw(model, own, 1, samples=6, temperature=2)[0]
        ]
        assert len({tuple(ids) for ids, _ in found}) > 2
        for ids, score in found:
            targets = [*ids, END][:6]
            expected = uncached(model, own, ids)[range(len(targets)), targets].mean().item()
            assert score == pytest.approx(expected, abs=1e-4)


def test_samples_that_agree_or_have_ended_cost_nothing(monkeypatch):
    model, context, widths = random_model(writable=8), one_clip(random_context(), 0), []
    step = model.next_word
    monkeypatch.setattr(
        model,
        "next_word",
        lambda state, words, parents: widths.append(words.shape[1]) or step(state, words, parents),
    )
    (found,) = draw(model, context, 1, samples=40, temperature=2)
    assert widths == [len({tuple(ids[:done]) for ids, _ in found if len(ids) >= done}) for done in range(6)]


def test_noise_that_is_too_large_to_keep_gives_the_same_samples(monkeypatch):
    model, context = random_model(), random_context()
    kept = [draw(model, context, 2, samples=8) for _ in range(2)]
    monkeypatch.setattr("kgcap.models.sampling.KEPT_NOISE", 0)
    assert kept == [draw(model, context, 2, samples=8)] * 2


def test_cat_samples_its_greedy_caption_when_cold():
    model, context = random_cat().eval(), cat_context(3)
    greedy = search(model, model.encode(context), 3, 6, STORED_MARKS, Decoding(), CPU)
    for (best,), found in zip(greedy, draw(model, context, 3, samples=3, temperature=1e-6), strict=True):
        assert [ids for ids, _ in found] == [best.ids] * 3


def test_scores_that_are_not_finite_give_no_caption():
    model = random_model()
    model.external_head.bias.data[5] = torch.nan
    with pytest.raises(KgcapError, match="not finite"):
        draw(model, random_context(), 2)


def clips(split, *captions):
    return [Clip(text, text, None, None, split, (text,)) for text in captions]


def test_agreement_prefers_what_the_others_say_to_the_likeliest():
    frequencies = training_frequencies(
        AGREEMENT, Recipe(), clips("train", "a man talks", "a man sings", "a dog runs")
    )
    texts = ["a man talks", "a brown dog runs", "a brown dog runs fast", "the dog runs"]
    candidates = [Candidate(text, -rank) for rank, text in enumerate(texts)]
    choose = ranker(AGREEMENT, frequencies)
    assert (most_likely(candidates), choose(candidates)) == ("a man talks", "a brown dog runs")
    assert choose(candidates + candidates[:1] * 3) == "a man talks"
    assert choose([Candidate("one", -2), Candidate("two", -1)]) == "two"


def test_remembered_captions_vote_by_nearness_and_are_never_chosen():
    frequencies = training_frequencies(
        AGREEMENT, Recipe(), clips("train", "a man talks", "a cat", "a dog runs")
    )
    candidates = [
        Candidate(text, 0) for text in ("a man talks", "a man talks", "a dog runs", "a cat sleeps", "a")
    ]
    remembered, choose = np.array(["there a dog runs", "now a cat sleeps"]), ranker(AGREEMENT, frequencies)
    assert choose(candidates) == "a man talks"
    assert choose(candidates, Recalled(remembered, np.array([0.5, 0.2]), None)) == "a dog runs"
    assert choose(candidates, near_cat := Recalled(remembered, np.array([0.2, 0.5]), None)) == "a cat sleeps"
    alone = AGREEMENT.model_copy(update={"memory_share": 0})
    assert ranker(alone, frequencies)(candidates, near_cat) == "a man talks"


def test_no_other_splits_caption_weighs_a_word():
    training = clips("train", "a man", "a dog")
    others = [clip for split in ("val", "holdout", "test") for clip in clips(split, "a dog", "the dog")]
    assert training_frequencies(AGREEMENT, Recipe(), training + others) == (2, {"a": 2})
