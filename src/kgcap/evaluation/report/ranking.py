"""The answer: a board's systems from the best down, each set against the first."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from kgcap.evaluation.report.boards import Board, System
from kgcap.evaluation.scoring.display import LABELS
from kgcap.evaluation.scoring.resampling import ALPHA, METRICS, TIE, Comparison, Estimate, compare, estimate

OTHERS = ("bleu4", "meteor", "rouge_l")
NAMED = 4  # systems before a note


@dataclass(frozen=True)
class Place:
    rank: int
    system: System
    cider: Estimate
    others: dict[str, Estimate | None]  # by heading
    gap: Comparison | None  # this minus the first
    p: float | None

    @property
    def clear(self) -> bool:
        """Whether it is behind the first by more than the noise of videos and of seeds."""
        return bool(self.gap and self.p is not None and max(self.p, self.gap.p_seeds or 0) < ALPHA)


@dataclass(frozen=True)
class Ranking:
    board: Board
    places: list[Place]
    headings: list[str]  # of the other metrics that any system has
    span: tuple[float, float]  # of all intervals
    notes: list[str]
    signatures: list[str]


def rank(board: Board) -> Ranking:
    scored = [(system, cider) for system in board.systems if (cider := _estimate(system, "cider"))]
    scored.sort(key=lambda pair: -pair[1].mean)
    sums = [[output.sums for output in system.outputs] for system, _ in scored]
    gaps = [None, *(_gap(own, sums[0]) for own in sums[1:])]
    places = []
    for (system, cider), gap, p in zip(scored, gaps, _corrected(gaps), strict=True):
        others = {LABELS[metric]: _estimate(system, metric) for metric in OTHERS}
        paragraphs = [output.paragraphs for output in system.outputs if output.paragraphs]
        others["Paragraph CIDEr-D"] = estimate(paragraphs, METRICS["cider"]) if paragraphs else None
        ahead = sum(other.mean > cider.mean + TIE for _, other in scored)
        places.append(Place(ahead + 1, system, cider, others, gap, p))
    ends = [end for _, own in scored for end in (own.low, own.mean, own.high) if end is not None]
    return Ranking(
        board,
        places,
        [heading for heading in places[0].others if any(place.others[heading] for place in places)],
        (min(ends), max(ends)),
        _attributed(board.systems, "notes"),
        _attributed(board.systems, "signature"),
    )


def _estimate(system: System, metric: str) -> Estimate | None:
    return estimate([output.sums for output in system.outputs], METRICS[metric])


def _gap(own, first) -> Comparison | None:
    return compare(own, first, METRICS["cider"])


def _corrected(gaps: Sequence[Comparison | None]) -> list[float | None]:
    return [gap and gap.p_videos for gap in gaps]


def _attributed(systems: Sequence[System], key: str) -> list[str]:
    """What the scores' records say. What does not hold for all systems names those that it holds for."""
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for system in systems:
        for said in (output.record[key] for output in system.outputs):
            for text in [said] if isinstance(said, str) else said:
                names[text][system.name] = None
    lines = []
    for text, own in names.items():
        who = "; ".join([*own][:NAMED]) + f" and {len(own) - NAMED} more" * (len(own) > NAMED)
        lines.append(text if len(own) == len(systems) else f"{who} \N{EM DASH} {text}")
    return lines
