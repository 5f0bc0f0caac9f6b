"""Learning curves: a chart for the file's runs and for each experiment, with a line for each seed.

The page draws them from shares of a panel, so that they keep their lettering at any width and in any theme.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from kgcap.evaluation.report.task import ReportTask
from kgcap.store.files import read_json

Rows = dict[str, list[dict[str, Any]]]  # the description of each row's models


class Line(NamedTuple):
    row: int
    points: list[tuple[float, float]]  # in percent, from the top left
    kept: tuple[float, float]
    label: str


class Panel(NamedTuple):
    title: str
    epochs: list[tuple[str, float]]  # each tick's text and place
    values: list[tuple[str, float]]
    lines: list[Line]


class Chart(NamedTuple):
    title: str
    rows: list[tuple[str, list[int]]]  # each with its kept epochs
    panels: list[Panel]


def learning_curves(task: ReportTask) -> list[Chart]:
    """Each has one dataset and split. It is dropped if a larger or an earlier one has all its models."""
    charts: dict[tuple[str, str, str], Rows] = defaultdict(lambda: defaultdict(list))
    models = defaultdict(set)
    for group, rows in task.groups.items():
        for row, runs in rows.items():
            for run in runs:
                if (model := read_json(run.model / "model.json", "model"))["history"]:
                    charts[key := (group, run.dataset, _validation_split(model))][row].append(model)
                    models[key].add(run.model)
    kept: list[tuple[str, str, str]] = []
    for key in sorted(charts, key=lambda key: -len(models[key])):
        if not any(models[key] <= models[other] for other in kept):
            kept.append(key)
    return [_chart(*key, rows) for key, rows in charts.items() if key in kept]


def _validation_split(model: Mapping[str, Any]) -> str:
    return "holdout" if "holdout" in model["videos"] else "val"


def _chart(group: str, dataset: str, split: str, rows: Rows) -> Chart:
    titles = {"loss": "Training loss", "val_cider": f"CIDEr-D on the {split} clips"}
    return Chart(
        f"{group} on {dataset}",
        [(row, [model["best_epoch"] for model in models]) for row, models in rows.items()],
        [_panel(title, key, rows) for key, title in titles.items()],
    )


def _panel(title: str, key: str, rows: Rows) -> Panel:
    entries = [entry for models in rows.values() for model in models for entry in model["history"]]
    epochs = _ticks([0, *(entry["epoch"] for entry in entries)], integer=True)
    values = _ticks([entry[key] for entry in entries])

    def place(epoch: float, value: float) -> tuple[float, float]:
        across, down = (
            np.interp(epoch, epochs[[0, -1]], [0, 100]),
            np.interp(value, values[[0, -1]], [100, 0]),
        )
        return round(float(across), 2), round(float(down), 2)

    lines = []
    for number, (row, models) in enumerate(rows.items()):
        for history, best in ((model["history"], model["best_epoch"]) for model in models):
            points = [place(entry["epoch"], entry[key]) for entry in history]
            label = f"{row}: epoch {best} is kept, at {history[best - 1][key]:.2f}"
            lines.append(Line(number, points, points[best - 1], label))
    return Panel(
        title,
        [(f"{epoch:g}", place(epoch, values[0])[0]) for epoch in epochs],
        [(f"{value:zg}", place(0, value)[1]) for value in values.round(10)],
        lines,
    )


def _ticks(values: Sequence[float], integer: bool = False) -> Any:
    """Round numbers, of which the first and the last enclose the values."""
    low, high = min(values), max(values)
    return np.asarray(
        MaxNLocator(5, integer=integer, steps=[1, 2, 2.5, 5, 10]).tick_values(
            low, high if high - low > 1e-6 else low + 1
        )
    )
