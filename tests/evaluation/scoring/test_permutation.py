from itertools import product

import numpy as np
import pytest
from marks import long
from scipy import stats

import kgcap
from kgcap.evaluation.scoring import permutation
from kgcap.evaluation.scoring.permutation import holm, paired_p
from kgcap.evaluation.scoring.resampling import ALPHA, METRICS, ratio

SIZES = [4, 6, 8, 12, 30, 100, 300, 1000, 3000]


def means(scores):
    """As the counts of seeds and videos whose ratio is the mean."""
    scores = np.atleast_2d(scores)
    return np.stack([scores, np.ones_like(scores)], axis=-1)


def bleu_counts(random, videos):
    proposed = random.integers(5, 12, (1, videos, 1)) - np.arange(4)
    matched = random.binomial(proposed, [0.7, 0.5, 0.3, 0.2])
    return np.concatenate([matched, proposed, random.integers(5, 12, (1, videos, 1))], axis=-1).astype(float)


def false_alarms(pairs, videos, trials):
    """Of systems that are alike: on each video drawn, a coin says which gets which score of a pair."""
    random = np.random.default_rng(videos)
    drawn = (random.permuted(random.choice(pairs, videos), axis=1).T for _ in range(trials))
    return sum(paired_p(means(first), means(second), ratio) < ALPHA for first, second in drawn)


def holds_its_level(alarms, trials):
    return stats.binomtest(alarms, trials, ALPHA, alternative="greater").pvalue > 0.01


def test_two_videos_that_differ_among_four_give_a_half():
    assert paired_p(means([9.0, 9, 1, 2]), means([0.0, 1, 1, 2]), ratio) == 0.5


def test_videos_that_agree_do_not_end_the_exact_test():
    first = np.random.default_rng(0).exponential(size=3000)
    assert paired_p(means(first + (np.arange(3000) < 16)), means(first), ratio) == 2 / 2**16


@pytest.mark.parametrize(("videos", "tolerance"), [(2, 0), (5, 0), (11, 0), (40, 0.02), (200, 0.02)])
@pytest.mark.parametrize("metric", ["cider", "bleu4"])
def test_p_is_scipys(videos, tolerance, metric):
    random, from_sums = np.random.default_rng(videos), METRICS[metric].from_sums
    if metric == "cider":  # of three seeds, with ties
        rows = np.concatenate([means(random.exponential(size=(3, videos)).round(1)) for _ in "ab"], axis=1)
    else:
        rows = bleu_counts(random, 2 * videos)

    def distance(first, second, axis):
        ours, theirs = (from_sums(rows[:, own.astype(int)].sum(axis=-2)) for own in (first, second))
        return np.abs((ours - theirs).mean(axis=0)).round(9)

    expected = stats.permutation_test(
        np.arange(2 * videos).reshape(2, -1),
        distance,
        permutation_type="samples",
        alternative="greater",
        vectorized=True,
        batch=500,
        random_state=0,
    )
    found = paired_p(rows[:, :videos], rows[:, videos:], from_sums)
    assert found == pytest.approx(expected.pvalue, abs=tolerance + 1e-12)


@pytest.mark.parametrize("videos", [4, 6, 9])
def test_at_most_a_twentieth_of_all_relabellings_is_rejected(videos):
    random = np.random.default_rng(0)
    first, second, rejected = bleu_counts(random, videos), bleu_counts(random, videos), []
    for swaps in product([False, True], repeat=videos):
        at = np.array(swaps)[:, None]
        p = paired_p(np.where(at, second, first), np.where(at, first, second), METRICS["bleu4"].from_sums)
        rejected.append(p < ALPHA)
    assert ALPHA - 2 / 2**videos <= np.mean(rejected) <= ALPHA


@pytest.mark.parametrize("videos", SIZES)
def test_systems_that_are_alike_are_seldom_told_apart(videos, monkeypatch):
    monkeypatch.setattr(permutation, "PERMUTATIONS", 99)  # the level does not depend on their number
    pairs = np.random.default_rng(0).exponential(size=(5000, 2)) ** 2
    assert holds_its_level(false_alarms(pairs, videos, 300), 300)


@long
def test_the_level_on_real_scores(real_data):
    files = sorted((real_data / "msrvtt/predictions").glob("*.json"))
    references = real_data / "msrvtt/annotations/test_videodatainfo.json.zip"
    clips = kgcap.compare(files, references, metrics=["cider"], meteor=False).clips
    pairs = np.reshape([clip["cider"] for clip in clips], (2, -1)).T
    alarms = {videos: false_alarms(pairs, videos, 1000) for videos in SIZES}
    print("false alarms in 1,000, by the number of videos:", alarms)
    assert all(holds_its_level(count, 1000) for count in alarms.values())


def test_holms_correction():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert (holm([0.6, 0.7]), holm([])) == ([1, 1], [])
