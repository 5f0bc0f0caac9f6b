"""Charts: the curves of a sweep (TextKG's Figure 3), and concepts by frequency (CAT's Figure 5)."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from kgcap.evaluation.experiments.comparison import Outcome
from kgcap.evaluation.experiments.page import Page
from kgcap.evaluation.experiments.score_table import primary
from kgcap.evaluation.experiments.tasks import ExperimentTask
from kgcap.evaluation.scoring.display import LABELS
from kgcap.store.files import read_json

CONCEPTS_SHOWN = 100
MARKERS = "osD^v<>PX*"


def sweep_curves(task: ExperimentTask, outcome: Outcome, page: Page) -> None:
    sweep, metric = task.experiment.sweep, primary(task.experiment.metrics)
    assert sweep
    values = list(dict.fromkeys(sweep.values))
    numeric = all(type(value) in (int, float) for value in values)
    places = np.array(values, float) if numeric else np.arange(len(values), dtype=float)
    rows = list(dict.fromkeys(entry.name for entry in task.scored))

    def draw(axes: Axes, records: Sequence[Mapping[str, Any]], key: str) -> None:
        for index, row in enumerate(rows):
            own = [record for record in records if record["row"] == row and record["metric"] == metric]
            shift = 0.012 * np.ptp(places) * (index - (len(rows) - 1) / 2)  # so that intervals do not overlap
            for against in dict.fromkeys(record.get("against") for record in own):
                points = [record for record in own if record.get("against") == against]
                at = places[[values.index(record["value"]) for record in points]] + shift
                mean, low, high = np.array(
                    [[point[part] for point in points] for part in (key, "low", "high")], float
                )
                label, order = row if against is None else f"{row} minus {against}", at.argsort()
                axes.plot(at[order], mean[order], marker=MARKERS[index % 10], color=f"C{index}", label=label)
                axes.vlines(at, low, high, f"C{index}", alpha=0.6)
        axes.set_xticks(places, [str(value) for value in values])
        axes.set(xlabel=sweep.label or sweep.key, ylabel=LABELS[metric] + ", difference" * (key != "ours"))
        if key != "ours":
            axes.axhline(0, color="black", linewidth=0.6)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False)

    for name, key, height in ("table", "ours", 3.0), ("tests", "difference", 1.8):
        if outcome.records[name] and rows:
            page.gap(0.1 + 0.2 * -(-len(rows) // 4))
            page.chart(height, partial(draw, records=outcome.records[name], key=key))


def concept_counts(task: ExperimentTask, page: Page) -> Outcome:
    outcome = Outcome()
    for entry in task.ran:
        frequent = read_json(entry.runs[0].stages["concepts"][0], "concept statistics")["frequent"]
        counts = dict(frequent[:CONCEPTS_SHOWN])
        outcome.shown.append({"row": entry.name, "dataset": entry.runs[0].dataset, "clips": counts})
        page.text(f"{entry.labels[0]}: the dataset {entry.runs[0].dataset}", weight="bold")
        page.chart(1.5, partial(word_bars, counts=counts, label="Training clips"), below=0.8)
    return outcome


def word_bars(axes: Axes, counts: Mapping[str, int], label: str) -> None:
    axes.bar(range(len(counts)), list(counts.values()))
    axes.set_xticks(range(len(counts)), list(counts), rotation=90, size=6 if len(counts) > 60 else 8)
    axes.set(ylabel=label, xlim=(-1, max(len(counts), 1)))
    axes.locator_params("y", integer=True)
