import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kgcap.metrics import bleu, cider, repetition, rouge
from kgcap.metrics.ngrams import count_ngrams

sentences = st.lists(st.sampled_from(["a", "man", "dog", "runs", "1\xa01/2"]), max_size=9)
corpora = st.lists(st.tuples(sentences, st.lists(sentences, min_size=1, max_size=4)), min_size=1, max_size=6)


def ours(items):
    candidates, references = zip(*items, strict=True)
    bleus = bleu.aggregate(bleu.statistics(count_ngrams(candidates, references)))
    return {
        **{f"bleu{order}": value for order, value in enumerate(bleus, start=1)},
        "rouge_l": rouge.aggregate(rouge.statistics(candidates, references)),
        "cider": cider.cider(candidates, references),
    }


@settings(max_examples=300)
@given(corpora.filter(lambda items: any(any(group) for _, group in items)))  # or the oracle's CIDEr fails
@example([([], [[], ["a"]]), (["a"], [["a", "man"], []])])
@example([(["a", "man"] * 60, [["man", "a", "dog"] * 50]), (["dog"], [["dog"]])])
def test_equal_to_pycocoevalcap(oracle_metrics, items):
    candidates = [" ".join(candidate) for candidate, _ in items]
    references = [[" ".join(reference) for reference in group] for _, group in items]
    assert ours(items) == pytest.approx(oracle_metrics(candidates, references), abs=1e-9)


@given(corpora)
def test_order_of_items_and_references_does_not_matter(items):
    turned = [(candidate, group[::-1]) for candidate, group in items[::-1]]
    assert ours(turned) == pytest.approx(ours(items), abs=1e-9)


@given(corpora, st.data())
def test_resampled_statistics_give_the_score_of_the_resampled_corpus(items, data):
    picks = data.draw(st.lists(st.integers(0, len(items) - 1), min_size=1))
    candidates, references = zip(*items, strict=True)
    expected = ours([items[pick] for pick in picks])
    assert (
        bleu.aggregate(bleu.statistics(count_ngrams(candidates, references))[picks])[3] == expected["bleu4"]
    )
    assert rouge.aggregate(rouge.statistics(candidates, references)[picks]) == expected["rouge_l"]


def test_perfect_predictions_reach_the_top_of_each_scale():
    scores = ours([(list("abcde"), [list("abcde")]), (list("fghi"), [list("fghi")])])
    assert scores == pytest.approx({**dict.fromkeys(scores, 100), "cider": 1000})


def test_a_corpus_without_words_has_no_bleu_or_cider():
    scores = ours([([], [[]]), ([], [[]])])
    assert (scores["bleu1"], scores["cider"]) == (0, 0)


@pytest.mark.parametrize(("candidates", "references"), [([], []), ([["a"]], [[]]), ([["a"]], [[["a"]]] * 2)])
def test_every_candidate_needs_references(candidates, references):
    with pytest.raises(ValueError, match="at least one reference"):
        cider.cider(candidates, references)


@pytest.mark.parametrize(
    ("video", "share"),
    [
        (["add salt, pepper and oil.", "add salt pepper and water"], 1 / 4),
        (["cut the", "onion up", "cut the", "onion up"], 0),  # no 4-gram crosses a sentence's end
        (["Stir the red sauce", "stir the red sauce"], 0),
        ([" stir the sauce.", " stir the sauce ."], 1 / 2),  # a leading space is a word
        (["go go go go go go"], 2 / 3),
        ([""], 0),
    ],
)
def test_repetition_of_one_video(video, share):
    assert repetition.statistics([video]) == pytest.approx([share])


def test_repetition_is_the_mean_over_videos():
    assert repetition.aggregate(np.array([0.5, 0.0])) == 25


def test_training_imports_no_other_metric():
    code = "import sys, kgcap.metrics.cider, kgcap.metrics.ptb; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    names = {name.removeprefix("kgcap.metrics.") for name in loaded.split() if "kgcap.metrics." in name}
    assert names == {"cider", "ngrams", "ptb", "ptb_rules"}
