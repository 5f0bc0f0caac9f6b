"""What an experiment's rule asks: its inputs, and the task for its job."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from kgcap.config.experiments import UNTRAINED
from kgcap.config.loader import Loader, expand
from kgcap.errors import KgcapError
from kgcap.evaluation.experiments.caveats import OFFICIAL
from kgcap.evaluation.experiments.tasks import Entry, ExperimentTask, GivenPredictions, RunFiles
from kgcap.evaluation.scoring.matching import match_predictions
from kgcap.evaluation.scoring.predictions import read_predictions
from kgcap.evaluation.scoring.references import ReferenceSet
from kgcap.metrics import meteor
from kgcap.utils.digests import digest
from kgcap.workflow.planning import layout
from kgcap.workflow.planning.departures import departures
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.planning.study import PlannedRow, PlannedRun

PROBES = ("probe", "weights")
SHOWN = (
    "frames",
    "dense_frames",
    "regions",
    "transcripts",
    "masked",
    "knowledge",
    "memory",
    "general_graph",
    "specific_graph",
)


class ExperimentTasks:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._study = plan, plan.study
        self._tasks: dict[str, ExperimentTask] = {}
        self._usable: set[GivenPredictions] = set()

    def require(self, names: Iterable[str]) -> list[str]:
        """Check all that these experiments need before any gap is reported. Returns their results."""
        with self._plan.guard():
            for name in names:
                kind = self._study.experiments[name].kind
                for run in (self._plan.runs[run] for row in self._study.rows(name) for run in row.runs):
                    self._check(name, kind, run)
                    if kind in UNTRAINED:
                        self._plan.layout(run).inventory.inspect(run.steps["concepts"])
                    else:
                        self._plan.check(run)
                for row in self._study.rows(name):
                    self._check_given(name, row)
        return [result(name) for name in names]

    def inputs(self, name: str) -> Callable[[Any], list[str]]:
        def of_job(job: Any) -> list[str]:
            kind, files = self._study.experiments[name].kind, []
            for run in (run for entry in self.task(name).entries for run in entry.runs):
                files += [run.clips] if kind in UNTRAINED else run_files(run)
                files += [] if kind == "scores" else [file for own in run.stages.values() for file in own]
            for given in filter(None, (entry.given for entry in self.task(name).entries)):
                files += [given.path, given.clips]
            return list(dict.fromkeys(map(str, files)))

        return of_job

    def first_run(self, name: str) -> str:
        """Of an experiment that has one; else any run will do."""
        return next((run for row in self._study.rows(name) for run in row.runs), next(iter(self._plan.runs)))

    def passed(self, name: str) -> Callable[[Any, Any], ExperimentTask]:
        """Untracked, since it has paths that may move. `tracked` stands for it."""
        return lambda job, output: self.task(name)

    def tracked(self, name: str) -> Callable[[Any], str]:
        """Installing Java adds METEOR to the scores of given predictions."""
        java = self.scores_predictions(name) and meteor.available()
        return lambda job: digest([repr(self.task(name)), java])

    def scores_predictions(self, name: str) -> bool:
        return any(row.predictions for row in self._study.experiments[name].rows.values())

    def task(self, name: str) -> ExperimentTask:
        if name not in self._tasks:
            self.require([name])
            experiment, rows, videos = self._study.experiments[name], self._study.rows(name), {}
            if experiment.kind in PROBES:
                for run in (self._plan.runs[row.runs[0]] for row in rows if row.runs):
                    origin = next(step for step in run.steps.values() if step.is_origin)
                    found = self._plan.layout(run).inventory.video_index(origin).found
                    videos[run.dataset.name] = {video: files[0] for video, files in found.items() if files}
            entries = [self._entry(name, row, rows) for row in rows]
            self._tasks[name] = ExperimentTask(name, experiment, entries, videos, name in self._study.builtin)
        return self._tasks[name]

    def _check(self, name: str, kind: str, run: PlannedRun) -> None:
        if kind in (*UNTRAINED, *PROBES) and "concepts" not in run.steps:
            raise KgcapError(
                f"{name} is about CAT's concepts. In its `changes`, set `captioner.backend: cat`."
            )
        if kind in PROBES and not (
            run.settings.cat.concepts and {"frames", "dense_frames"} & run.steps.keys()
        ):
            raise KgcapError(
                f"{name} changes a video and its concepts. Keep `cat.concepts` on, and extract features "
                "instead of importing them."
            )

    def _check_given(self, name: str, row: PlannedRow) -> None:
        """Now, and not after the other rows have trained."""
        if not (row.stand_in and (given := self._given(name, row))) or given in self._usable:
            return
        if not given.path.is_file():
            raise KgcapError(
                f"experiments.{name}.rows.{row.name}.predictions: {given.path} is not a file. "
                "Give the path of that system's captions, from the working folder."
            )
        predictions = read_predictions(given.path)
        if clips := self._plan.layout(row.stand_in).inventory.clips:
            references = [ReferenceSet(Path(f"the dataset {given.dataset}"), clips)]
            level = self._study.experiments[name].level
            match_predictions(given.path, predictions, references, level, given.split, ignore_unknown=True)
        self._usable.add(given)

    def _entry(self, name: str, row: PlannedRow, rows: list[PlannedRow]) -> Entry:
        experiment = self._study.experiments[name]
        given, runs = experiment.rows[row.name], [self._plan.runs[run] for run in row.runs]
        first = [other.name for other in rows if not other.why_not and other.dataset == row.dataset][:1]
        untrained = experiment.kind in UNTRAINED
        return Entry(
            row.name,
            given.labels or [row.name],
            row.dataset,
            row.value,
            given.published,
            first if given.against is None else given.against,
            [self.files(run, () if untrained or experiment.kind == "scores" else SHOWN) for run in runs],
            row.why_not,
            self._departures(name, row, "concepts" if untrained else None),
            self._given(name, row),
        )

    def _given(self, name: str, row: PlannedRow) -> GivenPredictions | None:
        if not (run := row.stand_in):
            return None
        return GivenPredictions(
            expand(self._study.experiments[name].rows[row.name].predictions or ""),
            run.dataset.name,
            run.dataset.format,
            run.settings.decoding.split,
            Path(self._plan.layout(run).clips),
            run.min_count,
        )

    @cached_property
    def _paper(self) -> Loader:
        return Loader({"preset": "paper"}, self._study.presets, "the preset")

    def _departures(self, name: str, row: PlannedRow, only: str | None) -> dict[str, list[str]]:
        """From the row as its file defines it, so that what the configuration lays over it shows too."""
        if not row.settings:
            return {}
        format = row.dataset if row.dataset in OFFICIAL else self._plan.runs[row.runs[0]].dataset.format
        dataset = {"name": "paper", "format": format, "annotations": "unread"}
        typed = self._study.experiments[name]
        filed = self._study.builtin.get(name, typed)
        own = filed.rows.get(row.name, typed.rows[row.name]).model_extra or {}
        captioner = {"captioner": row.settings.captioner.model_dump()}
        try:
            paper = self._paper.load(
                dataset, {"row": [filed.changes, own, row.swept, captioner]}, [filed.paper]
            )
        except KgcapError:  # a user's row may set keys that the paper's back ends lack
            paper = self._paper.load(dataset, {"row": [captioner]})
        return departures(row.settings, paper.runs["row"], only)

    def files(self, run: PlannedRun, shown: Collection[str] = SHOWN) -> RunFiles:
        files = self._plan.layout(run)
        stages = {
            stage: files.files(step)
            for stage, step in run.steps.items()
            if stage in shown and (stage != "frames" or self._study.keeps_frames)
        }
        if shown:
            stages["skipped"] = files.reports(run.steps["model"])
        if "concepts" in run.steps:
            stages["concepts"] = files.named(layout.STATISTICS, run.steps["concepts"])
        decoding = run.settings.decoding
        return RunFiles(
            run.name,
            run.dataset.name,
            run.dataset.format,
            decoding.split,
            decoding.beam,
            Path(run.folder),
            Path(run.model),
            Path(files.clips_of(run.steps["model"])),
            {stage: [*map(Path, own)] for stage, own in stages.items()},
            run.division,
        )


def result(name: str) -> str:
    return f"{layout.EXPERIMENT.format(name=name)}/result.json"


def run_files(run: RunFiles) -> list[Path]:
    return [
        run.clips,
        run.model,
        *(run.folder / name for name in ("predictions.json", "scores.json", "videos.h5", "run.json")),
    ]
