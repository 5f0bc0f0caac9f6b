"""Everything that the rules ask about a configuration: files, settings and what must trigger a rerun.

Rules name a step by the wildcard `key` (for a model, the run's name) and a shard by the wildcard `shard`.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kgcap.config import Config
from kgcap.digests import digest, file_digest
from kgcap.planning.code import code_digest
from kgcap.planning.inventory import Inventory
from kgcap.planning.steps import SHARDED, Step, steps_of

FILES = {
    "frames": "{key}/{shard}.h5",
    "dense_frames": "{key}/{shard}.h5",
    "backbone": "{key}.safetensors",
    "concepts": "{key}/labels.json",
    "appearance": "{key}/{shard}.h5",
    "motion": "{key}/{shard}.h5",
    "regions": "{key}/{shard}.h5",
    "transcripts": "{key}/{shard}.parquet",
    "specific_graph": "{key}.parquet",
    "general_graph": "{key}.parquet",
    "knowledge": "{key}.h5",
    "words": "{key}.h5",
}


class Plan:
    def __init__(self, config: Config, root: Path) -> None:
        """`root` is the folder of the Snakefile."""
        self.config, self.scripts = config, root / "workflow/scripts"
        self.folder = f"results/data/{config.dataset.name}"
        self.clips = f"{self.folder}/clips.parquet"
        self.runs = {name: steps_of(run) for name, run in config.runs.items()}
        self.steps: dict[str, dict[str, Step]] = {stage: {} for stage in [*FILES, "model"]}
        for name, steps in self.runs.items():
            for step in steps.values():
                self.steps[step.stage][name if step.stage == "model" else step.key] = step
        every = [step for stage in FILES for step in self.steps[stage].values()]
        self.inventory = Inventory(config, every, root / "resources")
        for name, steps in self.runs.items():
            self.inventory.check_coverage(name, steps["model"], config.runs[name].decoding.split)
        self.downloads = self.inventory.supplies

    def pattern(self, stage: str) -> str:
        return f"{self.folder}/{stage}/{FILES[stage]}"

    def keys(self, stage: str, rule: str = "extract") -> str:
        """A constraint on the wildcard `key`, where several rules can make a stage's files."""
        keys = [key for key, step in self.steps[stage].items() if step.backend.rule == rule]
        return "|".join(map(re.escape, keys)) or "unused"

    def status(self, stage: str, key: str = "{key}", shard: str = "{shard}") -> str:
        return f"{self.folder}/{stage}/{key}/{shard}.json"

    def statuses(self, stage: str, key: str) -> list[str]:
        return [self.status(stage, key, shard) for shard in self._shards(self.steps[stage][key])]

    def report(self, stage: str, key: str = "{key}") -> str:
        return f"{self.folder}/{stage}/{key}/skipped.json"

    def statistics(self, key: str = "{key}") -> str:
        return f"{self.folder}/concepts/{key}/statistics.json"

    def log(self, name: str) -> str:
        return f"results/logs/{self.config.dataset.name}/{name}.log"

    def files(self, step: Step, shard: str | None = None) -> list[str]:
        shards = [shard] if shard or step.stage not in SHARDED else self._shards(step)
        return [self.pattern(step.stage).format(key=step.key, shard=shard) for shard in shards]

    def targets(self, *stages: str) -> list[str]:
        """The results of these stages, for every run that uses them, with their reports of skipped videos."""
        steps = [step for stage in stages for step in self.steps[stage].values()]
        reports = [report for step in steps for report in self.reports(step)]
        return list(dict.fromkeys([*(file for step in steps for file in self.files(step)), *reports]))

    def reports(self, step: Step) -> list[str]:
        """The reports of skipped videos from the steps that read the user's data for this one."""
        if step.is_origin:
            return [] if "untimed" in step.given else [self.report(step.stage, step.key)]
        return list(dict.fromkeys(report for need in step.needs.values() for report in self.reports(need)))

    # The methods below are, or return, functions of a job's wildcards, for a rule's `input` and `params`.
    # Snakemake does not track a parameter that takes `output`. Resolved paths take it, since data may move.

    def inputs(self, stage: str) -> Callable[[Any], dict[str, list[str]]]:
        def of_job(job: Any) -> dict[str, list[str]]:
            step = self._step(stage, job)
            shard = None if step.backend.rule == "concepts" else job.get("shard")  # a parser trains on all
            return {name: self.files(need, shard) for name, need in step.needs.items()}

        return of_job

    def fetched(self, stage: str) -> Callable[[Any], list[str]]:
        return lambda job: self.inventory.supply(self._step(stage, job)).receipts

    def settings(self, stage: str) -> Callable[[Any, Any], dict[str, Any]]:
        """With the paths filled in. The values as typed are tracked through the step's key."""
        return lambda job, output: self.inventory.settings(self._step(stage, job))

    def content(self, stage: str) -> Callable[[Any], str]:
        """A digest of the user's files that the job reads."""
        return lambda job: self.inventory.digest(self._step(stage, job), job.get("shard"))

    def videos(self, stage: str) -> Callable[[Any, Any], dict[str, list[str]]]:
        """Videos are parameters of their shard, not inputs: a dataset has too many for Snakemake to track."""
        return lambda job, output: {
            video: [str(path) for path in files]
            for video, files in self.inventory.holdings(self._step(stage, job)).shards[job.shard].items()
        }

    def spans(self, job: Any, output: Any) -> dict[str, Any]:
        videos = self.inventory.holdings(self._step("dense_frames", job)).shards[job.shard]
        return {video: self.inventory.spans[video] for video in videos if video in self.inventory.spans}

    def spans_digest(self, job: Any) -> str:
        """A change of captions or splits alone samples nothing again."""
        return digest(self.spans(job, None))

    def names(self, stage: str) -> Callable[[Any], dict[str, str]]:
        def of_job(job: Any) -> dict[str, str]:
            holdings = self.inventory.holdings(self._step(stage, job))
            return {video: holdings.names.get(video, video) for video in holdings.shards[job.shard]}

        return of_job

    def timed(self, stage: str) -> Callable[[Any], bool]:
        return lambda job: self.inventory.timed and "untimed" not in self._step(stage, job).given

    def not_found(self, job: Any) -> dict[str, str]:
        return self.inventory.holdings(self._step(job.stage, job)).not_found

    def code(self, script: str, stage: str | None = None) -> Callable[[Any], str]:
        """A digest of the script, of the library code behind it, and of the step's back ends."""

        def of_job(job: Any) -> str:
            step = self._step(stage, job) if stage else Step("", {})
            return code_digest(self.scripts / f"{script}.py", [step.backend.module, *step.modules])

        return of_job

    def provenance(self, job: Any) -> dict[str, Any]:
        """The settings of every step behind a run's model."""
        return {stage: step.settings for stage, step in self.runs[job.key].items() if stage != "model"}

    def run_reports(self, job: Any) -> list[str]:
        return self.reports(self._step("model", job))

    def run_statistics(self, job: Any) -> list[str]:
        """What a run's predicted concepts are scored against, if it has any."""
        needs = self._step("model", job).needs
        return [self.statistics(needs["concepts"].key)] if "concepts" in needs else []

    def annotations(self, job: Any, output: Any) -> list[tuple[str, str | None]]:
        return [(str(file.path), file.split) for file in self.inventory.annotations]

    def annotations_digest(self, job: Any) -> str:
        return digest([[file.split, file_digest(file.path)] for file in self.inventory.annotations])

    def _step(self, stage: str, job: Any) -> Step:
        return self.steps[stage][job.key]

    def _shards(self, step: Step) -> list[str]:
        if step.backend.rule == "concepts":
            folds = step.given["parser"]["folds"]
            return [f"{fold:03d}-of-{folds:03d}" for fold in range(1, folds + 1)]
        return sorted(self.inventory.holdings(step.origin).shards)
