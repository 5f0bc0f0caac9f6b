"""Everything that the rules ask about a study: files, settings and what must trigger a rerun.

Rules name a dataset by the wildcard `dataset`, a step by `key` (for a model, the run's name) and a shard by
`shard`. The user's data is looked at only when a target needs it.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from kgcap.config.keys import keyed, left_out
from kgcap.utils.digests import digest, file_digest
from kgcap.workflow.planning import layout
from kgcap.workflow.planning.layout import Layout
from kgcap.workflow.planning.starts import check_start, earlier_run
from kgcap.workflow.planning.steps import Step
from kgcap.workflow.planning.study import PlannedRun, Study
from kgcap.workflow.preflight.assets import Downloads
from kgcap.workflow.preflight.inventory import SPLITTING, Inventory
from kgcap.workflow.preflight.video_index import VideoIndex
from kgcap.workflow.reruns.releases import FINDING, RuleCode


class Plan:
    def __init__(
        self, study: Study, root: Path, guard: Callable[[], AbstractContextManager[Any]] = nullcontext
    ) -> None:
        """`root` is the folder of the Snakefile. Each look at the user's data happens inside `guard`."""
        self.study, self.runs, self.guard = study, study.runs, guard
        self.downloads = Downloads(study.downloads, root / "resources")
        plain = study.options.corrections.get(FINDING) == "keep"
        self.layouts = {name: Layout(own, self.downloads, plain) for name, own in study.datasets.items()}
        self.steps: dict[str, dict[str, Step]] = {stage: {} for stage in [*layout.FILES, "model"]}
        for name, run in self.runs.items():
            for step in run.steps.values():
                self.steps[step.stage][name if step.stage == "model" else step.key] = step
        self.checked: dict[str, None] = {}  # the runs that a target needs, in order

    @property
    def opened(self) -> dict[str, Inventory]:
        return {name: own.inventory for name, own in self.layouts.items() if "inventory" in vars(own)}

    @property
    def missing(self) -> list[str]:
        """What the user must bring for the steps asked about so far, each with its remedy."""
        prefix = "{}: " if len(self.layouts) > 1 else ""
        lines = [prefix.format(name) + line for name, own in self.opened.items() for line in own.missing]
        return list(dict.fromkeys([*lines, *self.downloads.missing]))

    def require(self, runs: Iterable[str]) -> list[PlannedRun]:
        """Check all of these runs before any gap is reported."""
        planned = [self.runs[name] for name in runs]
        with self.guard():
            for run in planned:
                self.check(run)
        return planned

    def check(self, run: PlannedRun) -> None:
        if run.name not in self.checked:
            self.checked[run.name] = None
            check_start(run, self.runs)
            self.layout(run).inventory.check_run(run.name, run.settings, run.steps["model"])

    def layout(self, run: PlannedRun) -> Layout:
        return self.layouts[run.dataset.name]

    def keys(self, stage: str, rule: str = "extract") -> str:
        """A constraint on the wildcard `key`, where several rules can make a stage's files."""
        return one_of(key for key, step in self.steps[stage].items() if step.backend.rule == rule)

    # The methods below are, or return, functions of a job's wildcards, for a rule's `input` and `params`.
    # A parameter that takes `output` enters no record. Resolved paths take it, since data may move.

    def targets(self, *stages: str) -> Callable[[Any], list[str]]:
        """The results of these stages for the default runs, with their reports of skipped videos."""

        def of_job(job: Any) -> list[str]:
            files = [
                file
                for run in self._defaults()
                for step in run.steps.values()
                if step.stage in stages
                for file in [*self.layout(run).files(step), *self.layout(run).reports(step)]
            ]
            return list(dict.fromkeys(files))

        return of_job

    def run_targets(self, file: str) -> Callable[[Any], list[str]]:
        return lambda job: [f"{run.folder}/{file}" for run in self._defaults()]

    def clip_targets(self, job: Any) -> list[str]:
        return [self.layout(run).clips for run in self._defaults()]

    def download_targets(self, job: Any) -> list[str]:
        self._defaults()
        return self.downloads.receipts

    def input(self, stage: str, name: str) -> Callable[[Any], list[str]]:
        """The files of `name` that a job of `stage` reads: none, where its settings do without them."""

        def files(own: Layout, step: Step, job: Any) -> list[str]:
            shard = None if step.backend.rule == "concepts" else job.get("shard")  # a parser trains on all
            return own.files(step.needs[name], shard) if name in step.needs else []

        return self._of(stage, files)

    def declared_inputs(self, job: Any) -> dict[str, list[str]]:
        """Those that the run's captioner names in its spec."""
        own, step = self._locate("model", job)
        return {name: own.files(need) for name, need in step.needs.items() if name != "split"}

    def clips(self, stage: str) -> Callable[[Any], str]:
        return self._of(stage, lambda own, step, job: own.clips_of(step))

    def earlier_model(self, job: Any) -> list[str]:
        """The model of another run, if this one starts from it."""
        earlier = earlier_run(self.runs[job.key], self.runs)
        return [earlier.model] if earlier else []

    def speech_status(self, stage: str) -> Callable[[Any], str]:
        """The status of the transcripts behind a shard."""
        return self._of(
            stage, lambda own, step, job: own.named(layout.status("transcripts"), step.origin, job.shard)[0]
        )

    def statuses(self, job: Any) -> list[str]:
        own, step = self._locate(job.stage, job)
        return own.named(layout.status(job.stage), step)

    def speech_files(self, job: Any) -> list[str]:
        own, step = self._locate(job.stage, job)
        return own.files(step) if job.stage == "transcripts" else []

    def fetched(self, stage: str) -> Callable[[Any], list[str]]:
        return self._of(stage, lambda own, step, job: own.inventory.assets(step).receipts)

    def settings(self, stage: str) -> Callable[[Any, Any], dict[str, Any]]:
        """With the paths filled in. The values as typed are tracked through the step's key."""
        of_job = self._of(stage, lambda own, step, job: own.inventory.settings(step))
        return lambda job, output: of_job(job)

    def content(self, stage: str) -> Callable[[Any], str]:
        """A digest of the user's files that the job reads."""
        return self._of(stage, lambda own, step, job: own.inventory.digest(step, job.get("shard")))

    def videos(self, stage: str) -> Callable[[Any, Any], dict[str, list[str]]]:
        """Videos are parameters of their shard, not inputs: a dataset has too many for Snakemake to track."""
        return lambda job, output: {
            video: [str(path) for path in files]
            for video, files in self._video_index(stage, job).shards[job.shard].items()
        }

    def spans(self, job: Any, output: Any) -> dict[str, Any]:
        videos, spans = self._video_index("dense_frames", job).shards[job.shard], self._inventory(job).spans
        return {video: spans[video] for video in videos if video in spans}

    def spans_digest(self, job: Any) -> str:
        """A change of captions or splits alone samples nothing again."""
        return digest(self.spans(job, None))

    def names(self, stage: str) -> Callable[[Any], dict[str, str]]:
        def of_job(job: Any) -> dict[str, str]:
            video_index = self._video_index(stage, job)
            return {video: video_index.names.get(video, video) for video in video_index.shards[job.shard]}

        return of_job

    def timed(self, stage: str) -> Callable[[Any], bool]:
        return self._of(stage, lambda own, step, job: own.inventory.timed and "untimed" not in step.given)

    def not_found(self, job: Any) -> dict[str, str]:
        return self._video_index(job.stage, job).not_found

    def code(self, script: str, stage: str | None = None) -> RuleCode:
        """The script, with the back ends and the defaults of the job's step."""

        def step(job: Any) -> Step:
            return self.steps[stage][job.key] if stage else Step("", {})

        def defaults(job: Any) -> dict[str, Any]:
            if script == "predict":
                return left_out(self.runs[job.key].settings.model_dump(include={"decoding"}))
            return step(job).defaults

        return RuleCode(script, lambda job: step(job).backends, defaults)

    def unscored(self, stage: str | None = None) -> Callable[[Any, Any], bool]:
        """Whether the job reads no caption that is only for scoring, and so need not follow those."""

        def of_job(job: Any, output: Any) -> bool:
            step = self.steps[stage][job.key] if stage else Step("", {})
            return "added_text" not in step.needs and step.settings.get("control") != "oracle"

        return of_job

    def decoding(self, job: Any) -> dict[str, Any]:
        return keyed("decoding", self.runs[job.key].settings.decoding.model_dump())

    def provenance(self, job: Any, output: Any) -> dict[str, Any]:
        """The settings of every step behind a run's model, as typed. The model's key tracks them."""
        return {stage: step.stated for stage, step in self.runs[job.key].steps.items() if stage != "model"}

    def run_clips(self, job: Any) -> str:
        return self.layout(run := self.runs[job.key]).clips_of(run.steps["model"])

    def run_reports(self, job: Any) -> list[str]:
        own, step = self._locate("model", job)
        return own.reports(step)

    def run_statistics(self, job: Any) -> list[str]:
        """What a run's predicted concepts are scored against, if it has any."""
        own, step = self._locate("model", job)
        return own.named(layout.STATISTICS, step.needs["concepts"]) if "concepts" in step.needs else []

    def splitting(self, job: Any) -> dict[str, Any]:
        return self.layouts[job.dataset].dataset.model_dump(include=SPLITTING, exclude_none=True)

    def annotations(self, job: Any, output: Any) -> list[tuple[str, str | None]]:
        return [(str(file.path), file.split) for file in self._inventory(job).annotations]

    def annotations_digest(self, job: Any) -> str:
        return digest([[file.split, file_digest(file.path)] for file in self._inventory(job).annotations])

    def _defaults(self) -> list[PlannedRun]:
        with self.guard():
            return self.require(self.study.default_runs)

    def _inventory(self, job: Any) -> Inventory:
        with self.guard():
            return self.layouts[job.dataset].inventory

    def _video_index(self, stage: str, job: Any) -> VideoIndex:
        own, step = self._locate(stage, job)
        return own.inventory.video_index(step)

    def _of(self, stage: str, answer: Callable[[Layout, Step, Any], Any]) -> Callable[[Any], Any]:
        return lambda job: answer(*self._locate(stage, job), job)

    def _locate(self, stage: str, job: Any) -> tuple[Layout, Step]:
        step = self.steps[stage][job.key]
        if stage == "model":
            return self.layout(*self.require([job.key])), step
        with self.guard():
            self.layouts[job.dataset].inventory.inspect(step)
        return self.layouts[job.dataset], step


def one_of(names: Iterable[str]) -> str:
    """A constraint on a wildcard."""
    return "|".join(map(re.escape, names)) or "unused"
