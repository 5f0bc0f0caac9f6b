"""What the report covers: the file's `runs`, and the experiments that are asked for or have been made."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from kgcap.config.experiments import UNTRAINED
from kgcap.evaluation.experiments.tasks import ReportTask
from kgcap.workflow.planning import layout
from kgcap.workflow.planning.experiments import ExperimentTasks, result, run_files
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.planning.study import PlannedRun


def plan_report(plan: Plan, tasks: ExperimentTasks, targets: Collection[str]) -> ReportTask:
    study, asked = plan.study, set(targets)
    if "paper" in asked or ("all" in asked and not study.own):
        asked.update(study.published)
    names = [name for name in study.experiments if name in asked or _made(plan, tasks, name)]
    folders = [Path(file).parent for file in tasks.require(names)]
    trained = [tasks.task(name) for name in names if study.experiments[name].kind not in UNTRAINED]

    own = study.own if study.named or not names else []
    labels = {run.name: run.name for run in plan.require(own)}
    groups = {"Runs": {name: [name] for name in own}}
    for task in sorted(trained, key=lambda task: len(task.ran) == 1):  # ablations name a run best
        groups[task.title] = {entry.title: [run.name for run in entry.runs] for entry in task.ran}
        for entry in task.ran:
            for run in entry.runs:
                seed = plan.runs[run.name].settings.training.seed
                labels.setdefault(run.name, f"{task.name}: {entry.title}, seed {seed}")

    runs = {name: tasks.files(plan.runs[name]) for name in labels}
    logs, skipped = defaultdict[str, list[Path]](list), defaultdict[str, list[Path]](list)
    for name, run in runs.items():
        logs[run.dataset] += map(Path, _logs(plan, plan.runs[name]))
        skipped[run.dataset] += run.stages["skipped"]
    return ReportTask(
        runs,
        labels,
        groups,
        folders,
        {dataset: _distinct(files) for dataset, files in logs.items()},
        {dataset: _distinct(files) for dataset, files in skipped.items()},
        **study.options.report.model_dump(exclude={"by_default"}),
    )


def report_inputs(task: ReportTask) -> list[str]:
    files = [folder / "result.json" for folder in task.experiments]
    for run in task.runs.values():
        files += [*run_files(run), *(file for own in run.stages.values() for file in own)]
    return [str(file) for file in _distinct(files)]


def _made(plan: Plan, tasks: ExperimentTasks, name: str) -> bool:
    """With this configuration's runs. A table that another left in the same folder starts no training."""
    if not (Path(result(name)).exists() and plan.study.fits(name)):
        return False
    runs = [tasks.files(plan.runs[run], ()) for row in plan.study.rows(name) for run in row.runs]
    if plan.study.experiments[name].kind in UNTRAINED:
        return bool(runs) and all(run.stages["concepts"][0].exists() for run in runs)
    return bool(runs or tasks.scores_predictions(name)) and all(
        (run.folder / "scores.json").exists() for run in runs
    )


def _logs(plan: Plan, run: PlannedRun) -> list[str]:
    """Of every job behind a run."""
    return [
        layout.log("clips").format(dataset=run.dataset.name),
        *(log for step in run.steps.values() if step.stage != "model" for log in plan.layout(run).logs(step)),
        f"{layout.RUN_LOGS.format(key=run.trained_by)}/train.log",
        *(f"{layout.RUN_LOGS.format(key=run.name)}/{job}.log" for job in ("predict", "score")),
    ]


def _distinct(files: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(files))
