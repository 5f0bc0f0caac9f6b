from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from kgcap.evaluation.scoring.levels import LEVELS
from kgcap.evaluation.scoring.matching import match_predictions
from kgcap.evaluation.scoring.predictions import Prediction
from kgcap.evaluation.scoring.references import ReferenceSet
from kgcap.evaluation.scoring.resampling import METRICS, compare, estimate
from kgcap.evaluation.scoring.scores import score_levels
from kgcap.metrics import meteor
from kgcap.store.clips import Clip
from kgcap.store.sums import Sums

CIDER = METRICS["cider"]
WORDS = [
    "a",
    "the",
    "man",
    "men",
    "guy",
    "is",
    "runs",
    "running",
    "cuts",
    "slices",
    "bread",
    "quickly",
    "fast",
]


def run(scores, first=0):
    """One clip for each video."""
    videos = [f"v{first + index:04}" for index in range(len(scores))]
    return Sums(videos, {"cider": np.column_stack([np.divide(scores, 100), np.ones(len(scores))])})


def sentence(random):
    return " ".join(random.choice(WORDS, random.integers(1, 9)))


def items(level, clips, captions):
    predictions = [Prediction(caption, name) for name, caption in captions.items()]
    return LEVELS[level](match_predictions(Path("run"), predictions, [ReferenceSet(Path("r"), clips)], level))


@pytest.fixture
def captioned():
    random = np.random.default_rng(0)
    clips = [
        Clip(f"v{n // 3}#{n}", f"v{n // 3}", n, n + 1, "test", (sentence(random), sentence(random)))
        for n in range(60)
    ]
    return clips, {
        clip.id: clip.captions[0] if n % 5 == 0 else sentence(random) for n, clip in enumerate(clips)
    }


@pytest.mark.parametrize("level", LEVELS)
def test_the_sums_of_videos_give_the_scores(captioned, level):
    ((record, sums, _),) = score_levels([items(level, *captioned)], with_meteor=False)
    assert len(sums.videos) == 20
    assert estimate([sums], METRICS["meteor"]) is None
    for name in METRICS.keys() - {"meteor"}:
        assert estimate([sums], METRICS[name]).mean == pytest.approx(record[name])


def test_meteor_of_any_draw_is_the_jars(jar, captioned):
    own, random = items("micro", *captioned), np.random.default_rng(1)
    rows = jar.statistics([*own.candidates, ["zebra"]], [*own.references, [["bread"]]])
    for drawn in [[0], [0, 5], [60], *(random.integers(60, size=size) for size in range(1, 60, 3))]:
        expected = jar.aggregate([rows[index] for index in drawn])
        assert meteor.from_sums(meteor.counts(rows)[drawn].sum(axis=0)) == pytest.approx(expected)


def test_a_signature_follows_the_references_and_coverage_but_not_the_captions(captioned):
    def signature(level, clips, captions):
        return score_levels([items(level, clips, captions)], with_meteor=False)[0].record["signature"]

    clips, captions = captioned
    usual = signature("micro", clips, captions)
    assert usual.startswith("level:micro|tok:ptb|refs:2@")
    assert "|cover:60/60|kgcap:" in usual
    assert signature("micro", clips[::-1], dict.fromkeys(captions, "other")) == usual
    assert "cover:59/60" in signature("micro", clips, dict(list(captions.items())[1:]))
    assert signature("paragraph", clips, captions).startswith("level:paragraph|tok:letters|refs:2@")
    reworded = Clip(**vars(clips[0]) | {"captions": ("other", "words")})
    assert signature("micro", [reworded, *clips[1:]], captions) != usual


def test_the_interval_is_scipys():
    scores = np.random.default_rng(0).exponential(40, (3, 200))
    ours = estimate([run(seed) for seed in scores], CIDER)
    theirs = stats.bootstrap([scores.mean(axis=0)], np.mean, method="percentile", random_state=0)
    assert (ours.low, ours.high) == pytest.approx(theirs.confidence_interval, abs=0.3)
    assert (ours.mean, ours.deviation) == pytest.approx((scores.mean(), scores.mean(axis=1).std(ddof=1)))


def test_clips_of_one_video_are_drawn_together():
    once = run(np.random.default_rng(0).exponential(40, 50))
    ten_times = Sums(once.videos, {"cider": 10 * once.columns["cider"]})
    assert estimate([ten_times], CIDER).low == pytest.approx(estimate([once], CIDER).low)


@pytest.mark.parametrize("gain", [0, 1, 2, 4])
def test_both_p_values_are_scipys(gain):
    random = np.random.default_rng(gain)
    first, second = random.exponential(40, 300) + random.normal(0, 20, (2, 3, 300)) + [[[gain]], [[0]]]
    test = compare([run(seed) for seed in first], [run(seed) for seed in second], CIDER)
    assert test.p_videos == pytest.approx(stats.ttest_rel(first.mean(0), second.mean(0)).pvalue, abs=0.03)
    assert test.p_seeds == pytest.approx(
        stats.ttest_ind(first.mean(1), second.mean(1), equal_var=False).pvalue
    )


def test_one_seed_is_tested_against_the_spread_of_several():
    scores = np.random.default_rng(0).normal([[59], [50], [50], [50]], 5, (4, 30))
    single, several = [run(scores[0])], [run(seed) for seed in scores[1:]]
    expected = stats.ttest_ind(scores[:1].mean(1), scores[1:].mean(1)).pvalue
    for test, direction in (
        (compare(single, several, CIDER), "higher"),
        (compare(several, single, CIDER), "lower"),
    ):
        assert (test.p_seeds, test.verdict) == (pytest.approx(expected), f"{direction}, on one seed")


def test_identical_systems_give_p_of_one():
    seeds = [run(scores) for scores in np.random.default_rng(0).exponential(40, (3, 50))]
    for other in seeds, seeds[::-1]:
        test = compare(seeds, other, CIDER)
        assert (test.p_videos, test.p_seeds, test.verdict) == (1, 1, "no clear effect")


def test_luck_of_the_seeds_is_seldom_called_an_effect_and_a_true_gain_is():
    random = np.random.default_rng(0)

    def test(gain):
        scores = random.normal(50, 5, (2, 3, 60)) + random.normal(0, 3, (2, 3, 1)) + [[[gain]], [[0]]]
        return compare(*([run(seed) for seed in row] for row in scores), CIDER)

    alike = [test(0) for _ in range(100)]
    assert sum(own.p_videos < 0.05 for own in alike) > 50  # what the videos alone would claim
    assert sum(own.verdict != "no clear effect" for own in alike) <= 8
    assert (test(30).verdict, test(-30).verdict) == ("higher", "lower")


def test_rows_are_compared_on_the_videos_that_both_have():
    test = compare([run([1000, 10, 20, 30])], [run([10, 20, 30, 0], first=1)], CIDER)
    assert (test.videos, test.difference.mean, test.p_videos, test.p_seeds) == (3, 0, 1, None)
    assert compare([run([1])], [run([1], first=1)], CIDER) is None


def test_one_video_has_no_interval():
    assert estimate([run([50])], CIDER).low is None
    assert compare([run([50])], [run([20])], CIDER).verdict == "too few videos"


def test_the_detectable_effect_is_found_four_times_in_five():
    random = np.random.default_rng(0)
    noise = random.normal(0, 10, (400, 60))
    effect = np.mean([compare([run(own)], [run(np.zeros(60))], CIDER).detectable for own in noise[:20]])
    assert (stats.ttest_1samp(noise + effect, 0, axis=1).pvalue < 0.05).mean() == pytest.approx(0.8, abs=0.06)
    assert compare([run(noise[0])], [run(noise[0])], CIDER).detectable is None
    unsteady = [run(noise[0] + shift) for shift in (-20, 0, 20)]
    assert compare(unsteady, [run(noise[1])] * 3, CIDER).detectable > 40
