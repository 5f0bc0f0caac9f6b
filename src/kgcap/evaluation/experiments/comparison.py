"""Our figures beside the published ones, as a table for people and as records for programs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kgcap.evaluation.experiments.caveats import Caveats, dataset_title
from kgcap.evaluation.experiments.tables import Table
from kgcap.evaluation.experiments.tasks import Entry, ExperimentTask
from kgcap.evaluation.scoring.resampling import Estimate


@dataclass(frozen=True)
class Line:
    labels: list[str]
    dataset: str | None
    published: Sequence[float | None]
    entry: Entry | None = None  # None for another method's figures
    ours: Sequence[Estimate | None] = ()
    signature: str = ""
    comparable: bool = False  # whether ours and the published figures are of the same data


@dataclass
class Outcome:
    """Of any kind of experiment."""

    tables: list[Table] = field(default_factory=list)
    records: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # by the name of their CSV file
    shown: list[dict[str, Any]] = field(default_factory=list)  # what a figure shows


def show(estimate: Estimate | None, digits: int = 1, sign: str = "") -> str:
    if estimate is None:
        return ""
    text = f"{estimate.mean:{sign}z,.{digits}f}"
    if estimate.deviation is not None and not sign:
        text += f" ±{estimate.deviation:.{digits}f}"
    if estimate.low is not None:
        text += f" [{estimate.low:z.{digits}f}, {estimate.high:z.{digits}f}]"
    return text


def numbers(estimate: Estimate | None, name: str = "ours") -> dict[str, Any]:
    parts = {name: "mean", "low": "low", "high": "high", "seed_deviation": "deviation"}
    return {key: estimate and getattr(estimate, part) for key, part in parts.items()}


def with_published(
    task: ExperimentTask, lines: Sequence[Line], columns: Mapping[str, tuple[str, int]], caveats: Caveats
) -> tuple[Table, list[dict[str, Any]]]:
    """`columns` gives each figure's heading and decimals."""
    experiment, datasets = task.experiment, list(dict.fromkeys(line.dataset for line in lines))
    by_dataset, sweep = len(datasets) > 1 and experiment.kind == "scores", experiment.sweep
    header = [*["Dataset"] * by_dataset, *([sweep.label or sweep.key] if sweep else []), *experiment.columns]
    groups, records = [], []
    any_published = any(line.published for line in lines)
    kind_column = task.reproduces or any_published
    for line in sorted(lines, key=lambda line: datasets.index(line.dataset)):
        value = line.entry and line.entry.value
        labels = [*line.labels, *[""] * len(experiment.columns)][: len(experiment.columns)]
        front = [
            *[dataset_title(line.dataset)] * by_dataset,
            *["" if value is None else str(value)] * bool(sweep),
            *labels,
        ]
        cells: dict[str, list[str]] = {"ours": [], "published": [], "difference": []}
        for at, (metric, (_, digits)) in enumerate(columns.items()):
            ours = line.ours[at] if line.ours else None
            published = line.published[at] if line.published else None
            difference = ours.mean - published if ours and published is not None and line.comparable else None
            cells["ours"].append(show(ours, digits))
            cells["published"].append("" if published is None else f"{published:,.{digits}f}")
            cells["difference"].append("" if difference is None else f"{difference:+z,.{digits}f}")
            records.append(
                {
                    "row": line.entry.name if line.entry else labels[0],
                    "labels": "; ".join(
                        f"{name}: {text}"
                        for name, text in zip(experiment.columns, labels, strict=True)
                        if text
                    ),
                    "dataset": line.dataset,
                    "value": value,
                    "metric": metric,
                    **numbers(ours),
                    "published": published,
                    "difference": difference,
                    "runs": " ".join(run.name for run in line.entry.runs) if line.entry else "",
                    "signature": line.signature,
                    "caveat": (line.entry.why_not or caveats.headline) if line.entry else "",
                }
            )
        kinds = [kind for kind, own in cells.items() if any(own) or (kind == "ours" and line.entry)]
        said = {"ours": "scored here"} if line.entry and line.entry.given else {}
        groups.append(
            [
                [*([""] * len(front) if at else front), *[said.get(kind, kind)] * kind_column, *cells[kind]]
                for at, kind in enumerate(kinds)
            ]
        )
    cited = [f"Published figures are from {experiment.source}, and were not made here."]
    notes = cited * bool(experiment.source and any_published)
    if any(line.ours and line.published and not line.comparable for line in lines):
        notes.append(
            "No difference is given where ours is not of the videos that the published figure is of."
        )
    header += ["Result"] * kind_column
    headings = [*header, *(heading for heading, _ in columns.values())]
    table = Table(task.title, headings, groups, len(header), caveats.headline, [*notes, *caveats.notes])
    table.printed = None if task.reproduces else [*notes, *experiment.notes]
    return table, records
