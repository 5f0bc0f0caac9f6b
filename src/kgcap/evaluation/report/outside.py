"""The report's page for a comparison of systems from anywhere. Its figures are the comparison's own."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kgcap.evaluation.report.boards import Board, Output, System
from kgcap.evaluation.report.gallery import gallery
from kgcap.evaluation.report.pages import write_page
from kgcap.evaluation.report.ranking import Gap, Place, ordered
from kgcap.evaluation.scoring.resampling import Estimate
from kgcap.evaluation.systems.result import LABELS, SystemComparison
from kgcap.store.clips import Clip

CAPTIONS = 200_000  # in the gallery, of all systems together


def write_comparison(comparison: SystemComparison, title: str, output: Path) -> None:
    board, records = _board(comparison), comparison.systems
    scored = [name for name in comparison.metrics if all(own.get(name) is not None for own in records)]
    metric = "cider" if "cider" in scored or not scored else scored[0]
    gaps = {
        test["system"]: Gap(Estimate(test["difference"], test["low"], test["high"], []), test["p_holm"])
        for test in comparison.tests
        if test["metric"] == metric
    }
    places = [
        Place(
            system,
            score,
            {LABELS[name]: _estimate(record, name) for name in scored if name != metric},
            gaps.get(system.name),
        )
        for system, record in zip(board.systems, records, strict=True)
        if (score := _estimate(record, metric))
    ]
    ranking = ordered(board, LABELS[metric], places, records[0]["name"])
    galleries = [gallery(ranking.board, CAPTIONS // len(records))]
    write_page(
        "page.html",
        output,
        title=title,
        rankings=[ranking],
        galleries=galleries,
        workflow=None,
        tables=comparison.tables(),
    )


def _board(comparison: SystemComparison) -> Board:
    written: dict[str, dict[str, Mapping[str, Any]]] = defaultdict(dict)
    for clip in comparison.clips:
        written[clip["system"]][clip["id"]] = clip
    systems = []
    for name, record in ((record["name"], record) for record in comparison.systems):
        captions = {clip: own["caption"] for clip, own in written[name].items()}
        ciders = {clip: own["cider"] for clip, own in written[name].items()}
        systems.append(
            System(name, [Output(name, name, record | {"notes": comparison.notes}, captions, ciders)])
        )
    videos = {clip["id"]: clip["video"] for clip in comparison.clips}
    clips = [
        Clip(name, videos[name], None, None, None, tuple(own)) for name, own in comparison.references.items()
    ]
    split, level = comparison.systems[0]["split"], comparison.level
    title = f"{level.capitalize()} level" + f", {split} split" * bool(split)
    return Board(title, systems, clips, "clip" if level == "micro" else "video")


def _estimate(record: Mapping[str, Any], metric: str) -> Estimate | None:
    low, high = record["intervals"].get(metric, (None, None))
    return None if record.get(metric) is None else Estimate(record[metric], low, high, [])
