"""The report stage, and the same page for systems from elsewhere."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from kgcap.evaluation.report.boards import Board, run_boards
from kgcap.evaluation.report.curves import learning_curves
from kgcap.evaluation.report.facts import graph_table, run_table, skipped_tables, usage_table
from kgcap.evaluation.report.gallery import gallery
from kgcap.evaluation.report.inline import data_address
from kgcap.evaluation.report.pages import write_page
from kgcap.evaluation.report.ranking import rank
from kgcap.evaluation.report.task import ReportTask
from kgcap.store.files import read_json

log = logging.getLogger(__name__)


def write_report(task: ReportTask, output: Path) -> None:
    boards = run_boards(task)
    workflow = {
        "experiments": [_experiment(folder) for folder in task.experiments],
        "unmade": task.unmade,
        "curves": learning_curves(task),
        "runs": run_table(boards),
        "usage": usage_table(task),
        "skipped": skipped_tables(task),
        "graphs": graph_table(task),
    }
    write_boards(output, ", ".join(task.usage) or "no run", boards, task.clips, task.frames, workflow)
    log.info("wrote %s, of %.1f MB", output, output.stat().st_size / 1e6)


def write_boards(
    output: Path, title: str, boards: Sequence[Board], clips: int, frames: int = 0, workflow: Any = None
) -> None:
    """`clips` and `frames` limit the gallery. `workflow` has the sections that only kgcap's own runs have."""
    rankings = [rank(board) for board in boards]
    ranked = [replace(own.board, systems=[place.system for place in own.places]) for own in rankings]
    galleries = [gallery(board, clips, frames) for board in ranked]
    write_page("page.html", output, title=title, rankings=rankings, galleries=galleries, workflow=workflow)


def _experiment(folder: Path) -> dict[str, Any]:
    result = read_json(folder / "result.json", "experiment")
    figure = result["figure"] and data_address((folder / "figure.png").read_bytes(), "png")
    return result | {"folder": folder, "figure": figure}
