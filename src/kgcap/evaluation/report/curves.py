"""Learning curves: a chart for the file's runs and for each experiment, with a line for each seed."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from itertools import chain

from matplotlib import colormaps
from matplotlib.figure import Figure

from kgcap.evaluation.experiments.page import style
from kgcap.evaluation.experiments.tasks import ReportTask, RunFiles
from kgcap.evaluation.report.inline import data_address
from kgcap.store.files import read_json

PANELS = {"loss": "Training loss", "val_cider": "Validation CIDEr-D"}


def learning_curves(task: ReportTask) -> dict[str, str]:
    """A group whose runs are all in a larger or an earlier one gets no chart."""
    trained = {name for name, run in task.runs.items() if _history(run)}
    runs = {title: trained.intersection(chain(*rows.values())) for title, rows in task.groups.items()}
    kept: list[str] = []
    for title in sorted(runs, key=lambda title: -len(runs[title])):
        if runs[title] and not any(runs[title] <= runs[other] for other in kept):
            kept.append(title)
    with style():
        return {title: _chart(task, rows) for title, rows in task.groups.items() if title in kept}


def _history(run: RunFiles) -> list[dict[str, float]]:
    """Empty for a model that is used as published."""
    return read_json(run.model / "model.json", "model")["history"]


def _chart(task: ReportTask, rows: Mapping[str, Sequence[str]]) -> str:
    figure = Figure(figsize=(10, max(2.8, 0.2 * len(rows))), layout="constrained")
    panels, legend = figure.subplots(1, 2), {}
    colours = colormaps["tab10" if len(rows) <= 10 else "tab20"]
    for index, (row, runs) in enumerate(rows.items()):
        for run in runs:
            if not (history := _history(task.runs[run])):
                continue
            for axes, (key, label) in zip(panels, PANELS.items(), strict=True):
                points = ([epoch[name] for epoch in history] for name in ("epoch", key))
                marker = "." if len(history) < 20 else ""
                (legend[row],) = axes.plot(
                    *points, color=colours(index % colours.N), linewidth=1, marker=marker
                )
                axes.set(xlabel="Epoch", ylabel=label)
                axes.locator_params("x", integer=True)
    figure.legend(legend.values(), legend.keys(), loc="outside right upper", frameon=False)
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=130)
    return data_address(picture.getvalue(), "png")
