"""What the report covers: the file's `runs`, and the experiments that are asked for or have been made."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from kgcap.config.experiments import UNTRAINED
from kgcap.evaluation.report.task import ReportTask, Setup
from kgcap.utils.digests import digest
from kgcap.workflow.planning import layout
from kgcap.workflow.planning.differences import distinguishing, settings_of
from kgcap.workflow.planning.experiments import ExperimentTasks, result, run_files
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.planning.study import PlannedRun, Study
from kgcap.workflow.reruns.earlier import is_scored


def report_follows(study: Study, targets: Collection[str]) -> bool:
    """Whether the report is made unasked: with `by_default`, after an experiment that is no paper's."""
    named = {"all", "report", layout.REPORT} & {*targets}
    own = [*_own(study), *study.experiments.keys() - study.published]
    return study.options.report.by_default and not named and any(name in targets for name in own)


def plan_report(plan: Plan, tasks: ExperimentTasks, targets: Collection[str]) -> ReportTask:
    """`targets` are those that the user named."""
    study, asked = plan.study, set(targets)
    if "paper" in asked or ("all" in asked and not study.own):
        asked.update(study.published)
    names = [name for name in study.experiments if name in asked or _made(plan, tasks, name)]
    folders = [Path(file).parent for file in tasks.require(names)]
    trained = [tasks.task(name) for name in names if study.experiments[name].kind not in UNTRAINED]

    own = study.own if study.named or not names else []
    if report_follows(study, targets):  # it starts no run that nobody asked for
        own = [name for name in own if is_scored(plan.runs[name])]
    titles = defaultdict(list, {run.name: [run.name] for run in plan.require(own)})
    groups = {"Runs": {name: [tasks.files(plan.runs[name], ())] for name in own}}
    for task in sorted(trained, key=lambda task: len(task.ran) == 1):  # ablations name a run best
        groups[task.name] = {entry.title: entry.runs for entry in task.ran}
        for entry in task.ran:
            for run in entry.runs:
                titles[run.name].append(f"{task.name}: {entry.title}")

    setups = list(_setups(plan, tasks, titles))
    logs, skipped = defaultdict[str, list[Path]](list), defaultdict[str, list[Path]](list)
    for run in (run for setup in setups for run in setup.runs):
        logs[run.dataset] += map(Path, _logs(plan, plan.runs[run.name]))
        skipped[run.dataset] += run.stages["skipped"]
    return ReportTask(
        setups,
        groups,
        folders,
        [name for name in _own(study) if name not in names],
        {dataset: _distinct(files) for dataset, files in logs.items()},
        {dataset: _distinct(files) for dataset, files in skipped.items()},
        **study.options.report.model_dump(exclude={"by_default"}),
    )


def report_inputs(task: ReportTask) -> list[str]:
    files = [folder / "result.json" for folder in task.experiments]
    for run in task.runs:
        files += [*run_files(run), *(file for own in run.stages.values() for file in own)]
    return [str(file) for file in _distinct(files)]


def _own(study: Study) -> list[str]:
    """Those that the configuration defines."""
    return [name for name in study.experiments if name not in study.builtin]


def _setups(plan: Plan, tasks: ExperimentTasks, titles: Mapping[str, list[str]]) -> Iterator[Setup]:
    """`titles` has each run's names. A second run with the same settings and seed is no further seed."""
    boards: dict[tuple[str, ...], dict[str, dict[int, PlannedRun]]] = defaultdict(lambda: defaultdict(dict))
    for run in (plan.runs[name] for name in titles):
        board = boards[run.dataset.name, run.settings.decoding.split, run.division]
        seed = run.settings.training.seed
        key = digest(settings_of(run) | {"training.seed": None})
        board[run.name if seed in board[key] else key][seed] = run
    for board in boards.values():
        alike = [[seeds[seed] for seed in sorted(seeds)] for seeds in board.values()]
        told = distinguishing([settings_of(runs[0]) | {"training.seed": None} for runs in alike])
        for runs, settings in zip(alike, told, strict=True):
            names = dict.fromkeys(title for run in runs for title in titles[run.name])
            name, *aliases = sorted(names, key=lambda title: title not in plan.study.own)
            yield Setup(name, settings, aliases, [tasks.files(run) for run in runs])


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
