"""The answer: a board's systems from the best down, each set against one of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import comb
from typing import NamedTuple

from kgcap.evaluation.report.boards import Board, System
from kgcap.evaluation.scoring.display import LABELS
from kgcap.evaluation.scoring.permutation import TIE, holm
from kgcap.evaluation.scoring.resampling import ALPHA, METRICS, Estimate, compare, estimate
from kgcap.evaluation.systems.result import FEW_VIDEOS
from kgcap.store.sums import Sums, read_sums

OTHERS = ("bleu4", "meteor", "rouge_l")
NAMED = 4  # systems before a note


class Gap(NamedTuple):
    """A system minus the baseline."""

    difference: Estimate
    p: float  # over videos, and corrected
    p_seeds: float | None = None
    shared: int | None = None  # the videos that both have, if either has more

    @property
    def clear(self) -> bool:
        return max(self.p, self.p_seeds or 0) < ALPHA


class Place(NamedTuple):
    system: System
    score: Estimate
    others: Mapping[str, Estimate | None]  # by heading
    gap: Gap | None = None


@dataclass(frozen=True)
class Ranking:
    board: Board
    metric: str  # its heading
    places: list[Place]  # the best first
    baseline: str

    def rank(self, place: Place) -> int:
        """Equal scores share one."""
        return 1 + sum(other.score.mean > place.score.mean + TIE for other in self.places)

    @property
    def tied(self) -> list[str]:
        return [place.system.name for place in self.places[1:] if self.rank(place) == 1]

    @property
    def tested(self) -> dict[str, bool]:
        """The systems that the best was tested against, each with whether it is clearly behind."""
        best, *rest = self.places
        if best.system.name == self.baseline:
            return {place.system.name: bool(place.gap and place.gap.clear) for place in rest}
        return {self.baseline: best.gap.clear} if best.gap else {}

    @property
    def headings(self) -> list[str]:
        return [name for name in self.places[0].others if any(place.others[name] for place in self.places)]

    @property
    def span(self) -> tuple[float, float]:
        scores = [place.score for place in self.places]
        ends = [end for score in scores for end in (score.low, score.mean, score.high) if end is not None]
        return min(ends), max(ends)

    @property
    def notes(self) -> list[str]:
        outputs = self.board.outputs
        videos = {clip.video for clip in self.board.clips if any(clip.id in own.captions for own in outputs)}
        few = [f"With under {FEW_VIDEOS} videos, the intervals are too narrow. Go by the p."]
        return few * (len(videos) < FEW_VIDEOS) + self.said("notes")

    def said(self, key: str) -> list[str]:
        """By the scores' records. What does not hold for all systems names those that it holds for."""
        names: dict[str, dict[str, None]] = defaultdict(dict)
        for system in self.board.systems:
            for texts in (output.record[key] for output in system.outputs):
                for text in [texts] if isinstance(texts, str) else texts:
                    names[text][system.name] = None
        lines = []
        for text, own in names.items():
            who = "; ".join([*own][:NAMED]) + f" and {len(own) - NAMED} more" * (len(own) > NAMED)
            lines.append(text if len(own) == len(self.places) else f"{who} \N{EM DASH} {text}")
        return lines


def ordered(board: Board, metric: str, places: Sequence[Place], baseline: str) -> Ranking:
    """The board's systems take the same order."""
    best_first = sorted(places, key=lambda place: -place.score.mean)
    return Ranking(
        replace(board, systems=[place.system for place in best_first]), metric, best_first, baseline
    )


def rank_runs(board: Board) -> Ranking:
    """Against the best. As the scores chose it, p is corrected as if every pair had been tested."""
    cut = len({clip.video for clip in board.clips}) < len(board.clips)
    places, sums = [], {}
    for system in board.systems:
        own = sums[system.name] = _sums(system, "micro")
        others = {LABELS[metric]: estimate(own, METRICS[metric]) for metric in OTHERS}
        if cut:
            others["Paragraph CIDEr-D"] = estimate(_sums(system, "paragraph"), METRICS["cider"])
        if score := estimate(own, METRICS["cider"]):
            places.append(Place(system, score, others))
    best = max(places, key=lambda place: place.score.mean).system.name
    found = {name: compare(own, sums[best], METRICS["cider"]) for name, own in sums.items() if name != best}
    tests = {name: test for name, test in found.items() if test}
    untested = [1.0] * (comb(len(places), 2) - len(tests))
    corrected = holm([*(test.p_videos or 1.0 for test in tests.values()), *untested])
    gaps = {
        name: Gap(
            test.difference,
            p,
            test.p_seeds,
            None if sums[name][0].videos == sums[best][0].videos else test.videos,
        )
        for (name, test), p in zip(tests.items(), corrected, strict=False)
    }
    return ordered(
        board, LABELS["cider"], [own._replace(gap=gaps.get(own.system.name)) for own in places], best
    )


def _sums(system: System, level: str) -> list[Sums]:
    """Paragraphs are those of the videos that have a caption, as in an experiment's table."""
    return [
        read_sums(
            own.files.folder / "videos.h5", f"{level}_covered" if f"{level}_covered" in own.record else level
        )
        for own in system.outputs
        if own.files
    ]
