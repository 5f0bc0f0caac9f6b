"""The report stage."""

import logging
from pathlib import Path
from typing import Any

from kgcap.evaluation.experiments.tasks import ReportTask
from kgcap.evaluation.report.curves import learning_curves
from kgcap.evaluation.report.facts import graph_table, run_table, skipped_tables, usage_table
from kgcap.evaluation.report.gallery import gallery
from kgcap.evaluation.report.inline import data_address
from kgcap.evaluation.report.pages import write_page
from kgcap.store.files import read_json

log = logging.getLogger(__name__)


def write_report(task: ReportTask, output: Path) -> None:
    write_page(
        "page.html",
        output,
        datasets=list(task.usage),
        runs=run_table(task),
        experiments=[_experiment(folder) for folder in task.experiments],
        curves=learning_curves(task),
        usage=usage_table(task),
        skipped=skipped_tables(task),
        graphs=graph_table(task),
        gallery=gallery(task),
    )
    log.info("wrote %s, of %.1f MB", output, output.stat().st_size / 1e6)


def _experiment(folder: Path) -> dict[str, Any]:
    result = read_json(folder / "result.json", "experiment")
    return result | {"figure": result["figure"] and data_address((folder / "figure.png").read_bytes(), "png")}
