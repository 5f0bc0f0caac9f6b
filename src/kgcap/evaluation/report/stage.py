"""The report stage."""

import logging
from pathlib import Path
from typing import Any

from kgcap.evaluation.report.boards import run_boards
from kgcap.evaluation.report.curves import learning_curves
from kgcap.evaluation.report.facts import graph_table, run_table, skipped_tables, usage_table
from kgcap.evaluation.report.gallery import gallery
from kgcap.evaluation.report.inline import data_address
from kgcap.evaluation.report.pages import write_page
from kgcap.evaluation.report.ranking import rank_runs
from kgcap.evaluation.report.task import ReportTask
from kgcap.store.files import read_json

log = logging.getLogger(__name__)


def write_report(task: ReportTask, output: Path) -> None:
    rankings = [rank_runs(board) for board in run_boards(task)]
    workflow = {
        "experiments": [_experiment(folder) for folder in task.experiments],
        "unmade": task.unmade,
        "curves": learning_curves(task),
        "runs": run_table([ranking.board for ranking in rankings]),
        "usage": usage_table(task),
        "skipped": skipped_tables(task),
        "graphs": graph_table(task),
    }
    title = ", ".join(task.usage or [folder.name for folder in task.experiments]) or "no run"
    galleries = [gallery(ranking.board, task.clips, task.frames) for ranking in rankings]
    write_page("page.html", output, title=title, rankings=rankings, galleries=galleries, workflow=workflow)
    log.info("wrote %s, of %.1f MB", output, output.stat().st_size / 1e6)


def _experiment(folder: Path) -> dict[str, Any]:
    result = read_json(folder / "result.json", "experiment")
    figure = result["figure"] and data_address((folder / "figure.png").read_bytes(), "png")
    tables = result["sheets" if "sheets" in result else "tables"]  # as 0.1.0 names them
    return result | {"folder": folder, "figure": figure, "tables": tables}
