"""Intervals and paired tests over videos. A row's score is the mean of its seeds'."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from kgcap.evaluation.scoring.permutation import TIE, paired_p
from kgcap.metrics import bleu, meteor
from kgcap.metrics.ngrams import Floats
from kgcap.store.sums import Sums

RESAMPLES, AT_ONCE, ALPHA = 2000, 250, 0.05
POWER = 0.8


@dataclass(frozen=True)
class Measure:
    """A score as a function of a column's sums over videos."""

    column: str
    from_sums: Callable[[Floats], Floats]


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float | None  # None where one video, or draws that leave it undefined, allow no interval
    high: float | None
    seeds: list[float]

    @property
    def deviation(self) -> float | None:
        return float(np.std(self.seeds, ddof=1)) if len(self.seeds) > 1 else None


@dataclass(frozen=True)
class Comparison:
    difference: Estimate
    p_videos: float | None
    p_seeds: float | None
    videos: int
    one_seed: bool  # whether either row has only one
    detectable: float | None = None  # the least true difference that gets a verdict four times in five

    @property
    def verdict(self) -> str:
        """An effect must stand out from both kinds of noise."""
        if self.p_videos is None:
            return "too few videos"
        if self.p_videos >= ALPHA or (self.p_seeds or 0) >= ALPHA:
            return "no clear effect"
        direction = "higher" if self.difference.mean > 0 else "lower"
        return f"{direction}, on one seed" if self.one_seed else direction


def ratio(sums: Floats, below: int = 1) -> Floats:
    """The first column as a percentage of another."""
    with np.errstate(invalid="ignore"):
        return 100 * sums[..., 0] / sums[..., below]


def _bleu(sums: Floats, order: int) -> Floats:
    return bleu.from_sums(sums)[..., order - 1]


METRICS = {
    **{f"bleu{order}": Measure("bleu", partial(_bleu, order=order)) for order in (1, 2, 3, 4)},
    "meteor": Measure("meteor", meteor.from_sums),
    **{name: Measure(name, ratio) for name in ("rouge_l", "cider", "rep4")},
}


def estimate(seeds: Sequence[Sums], measure: Measure) -> Estimate | None:
    """None if the score is undefined or was not computed. The interval is of 95%, by percentiles."""
    videos = _shared(seeds)
    if (rows := _rows(seeds, videos, measure)) is None:
        return None
    return _summarise(measure.from_sums(rows.sum(axis=1)), _draws(rows, measure), len(videos))


def compare(first: Sequence[Sums], second: Sequence[Sums], measure: Measure) -> Comparison | None:
    """`first` minus `second`, on the videos that both have. Each draw of videos serves both."""
    videos = _shared([*first, *second])
    ours, theirs = _rows(first, videos, measure), _rows(second, videos, measure)
    if ours is None or theirs is None:
        return None
    scores = [measure.from_sums(rows.sum(axis=1)) for rows in (ours, theirs)]
    draws = _draws(ours, measure) - _draws(theirs, measure)
    difference = _summarise(scores[0] - scores[1], draws, len(videos))
    return Comparison(
        difference,
        paired_p(ours, theirs, measure.from_sums) if len(videos) > 1 else None,
        _welch(*scores),
        len(videos),
        min(len(first), len(second)) == 1,
        None if difference.low is None else _detectable(float(np.nanstd(draws)), len(videos), *scores),
    )


@lru_cache(maxsize=1)
def draw_counts(videos: int) -> list[NDArray[np.uint8]]:
    """How often each draw has each video, some draws at a time. They depend on the number of videos alone."""
    random, counts = np.random.default_rng(videos), []
    for _ in range(RESAMPLES // AT_ONCE):
        drawn = random.integers(videos, size=(AT_ONCE, videos)) + videos * np.arange(AT_ONCE)[:, None]
        counts.append(np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.uint8))
    return counts


def _shared(runs: Sequence[Sums]) -> list[str]:
    return sorted(set.intersection(*(set(sums.videos) for sums in runs)))


def _rows(seeds: Sequence[Sums], videos: Sequence[str], measure: Measure) -> Floats | None:
    """The counts of each seed and video, if they give every seed a score."""
    if not videos or any(measure.column not in sums.columns for sums in seeds):
        return None
    rows = np.stack([sums.columns[measure.column][np.isin(sums.videos, videos)] for sums in seeds])
    return None if np.isnan(measure.from_sums(rows.sum(axis=1))).any() else rows


def _draws(rows: Floats, measure: Measure) -> Floats:
    """Each draw's mean over seeds."""
    return np.concatenate([measure.from_sums(own @ rows).mean(axis=0) for own in draw_counts(rows.shape[1])])


def _summarise(scores: Floats, draws: Floats, videos: int) -> Estimate:
    low = high = None
    if videos > 1 and np.isnan(draws).mean() < ALPHA:
        low, high = np.nanquantile(draws, [ALPHA / 2, 1 - ALPHA / 2]).tolist()
    return Estimate(float(scores.mean()), low, high, scores.tolist())


def _detectable(error: float, videos: int, first: Floats, second: Floats) -> float | None:
    """For the weaker of the two tests. None where the rows never differ, and so show no noise to go by."""
    from scipy.special import stdtrit

    tests, (few, many) = [(error, videos - 1)], sorted((first, second), key=len)
    if len(many) > 1:
        variances = [(own if len(own) > 1 else many).var(ddof=1) / len(own) for own in (few, many)]
        tests.append((sum(variances) ** 0.5, len(few) + len(many) - 2))
    effect = max(noise * stdtrit(free, [1 - ALPHA / 2, POWER]).sum() for noise, free in tests)
    return float(effect) if effect > TIE else None


def _welch(first: Floats, second: Floats) -> float | None:
    """Over seeds. A row with only one is taken to vary as much as the other does."""
    few, many = sorted((first, second), key=len)
    if len(many) < 2:
        return None
    from scipy.stats import t, ttest_ind_from_stats  # which takes a second

    if abs(first.mean() - second.mean()) < TIE:
        return 1.0
    if len(few) == 1:
        error = max(many.std(ddof=1), TIE) * np.sqrt(1 + 1 / len(many))
        return float(2 * t.sf(abs(many.mean() - few[0]) / error, len(many) - 1))
    parts = [part for own in (first, second) for part in (own.mean(), max(own.std(ddof=1), TIE), len(own))]
    return float(ttest_ind_from_stats(*parts, equal_var=False).pvalue)
