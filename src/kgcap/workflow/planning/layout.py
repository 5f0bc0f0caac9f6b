"""Where results go, and which files a dataset's steps have."""

from dataclasses import dataclass
from functools import cached_property

from kgcap.config.captioners import NEW_INPUTS, NEW_WEIGHTS
from kgcap.config.schema import Dataset
from kgcap.workflow.planning.steps import SHARDED, Step
from kgcap.workflow.preflight.assets import Downloads
from kgcap.workflow.preflight.inventory import Inventory

FILES = {
    "split": "{key}.parquet",
    "frames": "{key}/{shard}.h5",
    "dense_frames": "{key}/{shard}.h5",
    "backbone": "{key}.safetensors",
    "concepts": "{key}/labels.json",
    "appearance": "{key}/{shard}.h5",
    "motion": "{key}/{shard}.h5",
    "regions": "{key}/{shard}.h5",
    "transcripts": "{key}/{shard}.parquet",
    "masked": "{key}/{shard}.parquet",
    "specific_graph": "{key}.parquet",
    "general_graph": "{key}.parquet",
    "knowledge": "{key}.h5",
    "added_text": "{key}.h5",
    "memory": "{key}.h5",
    "words": "{key}.h5",
    **dict.fromkeys(NEW_INPUTS, "{key}/{shard}.h5"),
    **dict.fromkeys(NEW_WEIGHTS, "{key}.safetensors"),
}
DATA, LOGS = "results/data/{dataset}", "results/logs/{dataset}"
CLIPS, STATISTICS = f"{DATA}/clips.parquet", DATA + "/concepts/{key}/statistics.json"
PARSER = DATA + "/regions/{key}/{shard}.safetensors"
RUN, RUN_LOGS = "results/runs/{key}", "results/logs/runs/{key}"
EXPERIMENT, REPORT = "results/experiments/{name}", "results/report.html"


def pattern(stage: str) -> str:
    return f"{DATA}/{stage}/{FILES[stage]}"


def status(stage: str) -> str:
    return f"{DATA}/{stage}/{{key}}/{{shard}}.json"


def skipped(stage: str) -> str:
    return f"{DATA}/{stage}/{{key}}/skipped.json"


def log(name: str) -> str:
    return f"{LOGS}/{name}.log"


@dataclass
class Layout:
    """The files of one dataset. Its annotations are read only if a target needs it."""

    dataset: Dataset
    downloads: Downloads
    plain_names: bool = False

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(self.dataset, self.downloads, self.plain_names)

    @property
    def clips(self) -> str:
        return CLIPS.format(dataset=self.dataset.name)

    def clips_of(self, step: Step) -> str:
        """With the splits that the step goes by."""
        return self.files(step.needs["split"])[0] if "split" in step.needs else self.clips

    def named(self, pattern: str, step: Step, shard: str | None = None) -> list[str]:
        """A pattern filled in for one of the step's shards, or for all."""
        shards = [shard] if shard or "{shard}" not in pattern else self._shards(step)
        return [pattern.format(dataset=self.dataset.name, key=step.key, shard=shard) for shard in shards]

    def files(self, step: Step, shard: str | None = None) -> list[str]:
        return self.named(pattern(step.stage), step, shard)

    def reports(self, step: Step) -> list[str]:
        """The reports of skipped videos from the steps that read the user's data for this one."""
        if step.is_origin:
            return [] if "untimed" in step.given else self.named(skipped(step.stage), step)
        return list(dict.fromkeys(report for need in step.needs.values() for report in self.reports(need)))

    def logs(self, step: Step) -> list[str]:
        return self.named(log(step.stage + ("/{key}/{shard}" if step.stage in SHARDED else "/{key}")), step)

    def _shards(self, step: Step) -> list[str]:
        if step.backend.rule == "concepts":
            folds = step.given["parser"]["folds"]
            return [f"{fold:03d}-of-{folds:03d}" for fold in range(1, folds + 1)]
        return sorted(self.inventory.video_index(step.origin).shards)
