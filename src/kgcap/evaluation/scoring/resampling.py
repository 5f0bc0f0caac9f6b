"""Intervals and paired tests, by drawing videos with replacement. A row's score is the mean of its seeds'."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.stats import ttest_ind_from_stats

from kgcap.metrics import bleu, meteor
from kgcap.metrics.ngrams import Floats
from kgcap.store.sums import Sums

RESAMPLES, AT_ONCE, ALPHA = 2000, 250, 0.05
TIE = 1e-9  # scores closer than this differ by rounding alone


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

    @property
    def verdict(self) -> str:
        """An effect must stand out from both kinds of noise."""
        if self.p_videos is None:
            return "too few videos"
        if self.p_videos >= ALPHA or (self.p_seeds or 0) >= ALPHA:
            return "no clear effect"
        direction = "higher" if self.difference.mean > 0 else "lower"
        return direction if self.p_seeds is not None else f"{direction}, on one seed"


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
    scored = _score(seeds, videos, measure)
    return scored and _summarise(*scored, len(videos))


def compare(first: Sequence[Sums], second: Sequence[Sums], measure: Measure) -> Comparison | None:
    """`first` minus `second`, on the videos that both have. Each draw of videos serves both."""
    videos = _shared([*first, *second])
    if not ((ours := _score(first, videos, measure)) and (theirs := _score(second, videos, measure))):
        return None
    draws = ours[1] - theirs[1]
    difference = _summarise(ours[0] - theirs[0], draws, len(videos))
    p_videos = None
    if difference.low is not None:
        # Moved to a mean of zero, the draws show what chance alone would give. Ties count against an effect.
        chance = np.abs(draws - np.nanmean(draws))[~np.isnan(draws)]
        p_videos = float((1 + (chance >= abs(difference.mean) - TIE).sum()) / (1 + len(chance)))
    return Comparison(difference, p_videos, _welch(ours[0], theirs[0]), len(videos))


def draw_counts(videos: int) -> Iterator[Floats]:
    """How often each draw has each video, some draws at a time. They depend on the number of videos alone."""
    random = np.random.default_rng(videos)
    for _ in range(RESAMPLES // AT_ONCE):
        drawn = random.integers(videos, size=(AT_ONCE, videos)) + videos * np.arange(AT_ONCE)[:, None]
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def _shared(runs: Sequence[Sums]) -> list[str]:
    return sorted(set.intersection(*(set(sums.videos) for sums in runs)))


def _score(seeds: Sequence[Sums], videos: Sequence[str], measure: Measure) -> tuple[Floats, Floats] | None:
    """Each seed's score, and each draw's mean over seeds."""
    if not videos or any(measure.column not in sums.columns for sums in seeds):
        return None
    rows = np.stack([sums.columns[measure.column][np.isin(sums.videos, videos)] for sums in seeds])
    scores = measure.from_sums(rows.sum(axis=1))
    if np.isnan(scores).any():
        return None
    draws = [measure.from_sums(counts @ rows).mean(axis=0) for counts in draw_counts(len(videos))]
    return scores, np.concatenate(draws)


def _summarise(scores: Floats, draws: Floats, videos: int) -> Estimate:
    low = high = None
    if videos > 1 and np.isnan(draws).mean() < ALPHA:
        low, high = np.nanquantile(draws, [ALPHA / 2, 1 - ALPHA / 2]).tolist()
    return Estimate(float(scores.mean()), low, high, scores.tolist())


def _welch(first: Floats, second: Floats) -> float | None:
    if len(first) < 2:
        return None
    if abs(first.mean() - second.mean()) < TIE:
        return 1.0
    parts = [part for own in (first, second) for part in (own.mean(), max(own.std(ddof=1), TIE), len(own))]
    return float(ttest_ind_from_stats(*parts, equal_var=False).pvalue)
