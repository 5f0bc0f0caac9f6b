"""An experiment's job: its tables, its figure and result.json."""

import logging
from dataclasses import asdict
from pathlib import Path

from kgcap.evaluation.experiments.caveats import Caveats, caveats
from kgcap.evaluation.experiments.charts import concept_counts, sweep_curves
from kgcap.evaluation.experiments.comparison import Outcome
from kgcap.evaluation.experiments.dataset_table import dataset_table
from kgcap.evaluation.experiments.examples import clip_examples
from kgcap.evaluation.experiments.page import GREY, WARNING, Page, style
from kgcap.evaluation.experiments.score_table import score_table
from kgcap.evaluation.experiments.tables import latex, markdown, write_csv, write_text
from kgcap.evaluation.experiments.tasks import ExperimentTask
from kgcap.store.files import write_json

log = logging.getLogger(__name__)


def make_experiment(task: ExperimentTask, folder: Path) -> None:
    said, page = caveats(task), Page()
    page.text(task.title, 12, weight="bold")
    if said.headline:
        page.text(said.headline, color=WARNING, weight="bold")
    outcome = _make(task, said, page)
    if outcome.tables:
        write_text(folder / "table.md", markdown(outcome.tables))
        write_text(folder / "table.tex", latex(outcome.tables))
    for name, records in outcome.records.items():
        write_csv(folder / f"{name}.csv", records)
    if drawn := "figure.png" in task.experiment.files:
        page.gap()
        for note in outcome.tables[0].notes if outcome.tables else said.notes:
            page.text(note.replace(" ± their standard deviation", ""), 7, color=GREY)
        with style():
            page.save(folder / "figure.png", folder / "figure.pdf")
    content = {"name": task.name, "title": task.title, **said._asdict(), "figure": drawn, **asdict(outcome)}
    write_json(folder / "result.json", "experiment", task.experiment.model_dump(), content)
    for entry in task.left_out:
        log.warning("%s was not run: %s", entry.title, entry.why_not)
    log.info("wrote %s", folder / ("figure.png" if drawn else "table.md"))


def _make(task: ExperimentTask, said: Caveats, page: Page) -> Outcome:
    kind = task.experiment.kind
    if kind == "scores":
        outcome = score_table(task, said)
        if task.experiment.sweep:
            sweep_curves(task, outcome, page)
        return outcome
    if kind == "datasets":
        return dataset_table(task, said)
    if kind == "concepts":
        return concept_counts(task, page)
    if kind in ("knowledge", "captions"):
        return clip_examples(task, page)
    from kgcap.evaluation.experiments.probes import concept_probes, concept_weights  # which load PyTorch

    return (concept_probes if kind == "probe" else concept_weights)(task, page)
