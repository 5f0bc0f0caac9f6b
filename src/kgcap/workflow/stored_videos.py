"""What the stages have stored of each video, as arrays and tables for a user's own code."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kgcap.config.captioners import NEW_INPUTS
from kgcap.config.files import read_config_files
from kgcap.errors import KgcapError
from kgcap.store import clips, transcripts
from kgcap.store.arrays import group_name, open_arrays
from kgcap.store.files import read_json
from kgcap.store.knowledge import Knowledge
from kgcap.store.tables import read_table
from kgcap.workflow.planning import layout
from kgcap.workflow.planning.steps import Step
from kgcap.workflow.planning.study import PlannedRun
from kgcap.workflow.preflight.video_index import shard_of
from kgcap.workflow.reruns.outdated import CONFIGURATION, own_runs, scored_run

EDGES = ("left", "top", "right", "bottom")
TRIPLES = pa.schema(
    [
        *((name, pa.string()) for name in ("clip", "label", "head", "relation", "tail", "graph")),
        ("cosine", pa.float32()),
    ]
)


class UnknownVideoError(KgcapError, KeyError):
    __str__ = KgcapError.__str__  # KeyError would put the message in quotes


class Features(NamedTuple):
    times: NDArray[np.float64]  # (steps,), in seconds; NaN for an import without times
    values: NDArray[np.float32]  # (steps, size)


class StoredVideos(Mapping[str, "StoredVideo"]):
    """The annotated videos of a run's dataset, by id."""

    def __init__(self, folder: Path) -> None:
        place = folder.absolute()
        if place.parts[-3:-1] != ("results", "runs"):
            place = folder.resolve()
        if place.parts[-3:-1] != ("results", "runs"):
            raise KgcapError(f"{folder} is not a run's folder. Give one such as results/runs/textkg.")
        self.home = place.parents[2]
        self.run = _planned(place, self.home / CONFIGURATION)
        self.skipped: dict[str, dict[str, str]] = {}  # the causes, by a step's key and then by video
        self.clips: dict[str, list[clips.Clip]] = defaultdict(list)
        table = (
            layout.pattern("split").replace("{key}", self.run.division) if self.run.division else layout.CLIPS
        )
        for clip in clips.read_clips(self.made(table, "clips")):
            self.clips[clip.video].append(clip)

    def __getitem__(self, video: str) -> "StoredVideo":
        if video not in self.clips:
            raise UnknownVideoError(
                f"The dataset {self.run.dataset.name} has no video {video!r}. "
                f"Its ids are such as {next(iter(self.clips))!r}."
            )
        return StoredVideo(self, video)

    def __iter__(self) -> Iterator[str]:
        return iter(self.clips)

    def __len__(self) -> int:
        return len(self.clips)

    def path(self, pattern: str, **names: str) -> Path:
        return self.home / pattern.format(dataset=self.run.dataset.name, **names)

    def made(self, pattern: str, target: str, **names: str) -> Path:
        if not (path := self.path(pattern, **names)).exists():
            raise KgcapError(f"{path} has not been made. `kgcap run {target}` makes it.")
        return path

    @cached_property
    def knowledge(self) -> Knowledge:
        return Knowledge(
            self.made(layout.pattern("knowledge"), "knowledge", key=self.run.steps["knowledge"].key)
        )


class StoredVideo:
    """Each part is read when it is first asked for, and is None if the run does without it."""

    def __init__(self, videos: StoredVideos, name: str) -> None:
        self.id, self._videos, self._steps = name, videos, videos.run.steps

    def __repr__(self) -> str:
        return f"<video {self.id!r} of {self._videos.run.name}>"

    @cached_property
    def clips(self) -> pa.Table:
        rows = [asdict(clip) for clip in self._videos.clips[self.id]]
        return pa.Table.from_pylist(rows, clips.SCHEMA).drop_columns(["video", "reference_set"])

    @cached_property
    def features(self) -> dict[str, Features]:
        """By stage: `appearance`, `motion`, and any input that a captioner brings."""
        stages = (stage for stage in ("appearance", "motion", *NEW_INPUTS) if stage in self._steps)
        found = {stage: self._arrays(stage, "features", "times", "features") for stage in stages}
        return {stage: Features(times, values.astype(np.float32)) for stage, (times, values) in found.items()}

    @cached_property
    def regions(self) -> pa.Table | None:
        if "regions" not in self._steps:
            return None
        times, frame, labels, scores, boxes = self._arrays(
            "regions", "regions", "times", "frame", "labels", "scores", "boxes"
        )
        numbers = {"time": times[frame], "score": scores, **dict(zip(EDGES, boxes.T, strict=True))}
        known = {name: pa.array(own, mask=np.isnan(own)) for name, own in numbers.items()}
        return pa.table({"label": pa.array(labels, pa.string()), **known})

    @cached_property
    def region_features(self) -> NDArray[np.float32] | None:
        """A row for each of `regions`."""
        if "regions" not in self._steps:
            return None
        return self._arrays("regions", "regions", "features")[0].astype(np.float32)

    @cached_property
    def speech(self) -> pa.Table | None:
        """As the run has it, and so without any words that it masks."""
        if not (step := self._steps.get("masked") or self._steps.get("transcripts")):
            return None
        self._check_read(step)
        table = read_table(self._shard(step, "transcripts"), "transcripts")
        return (
            table.filter(pc.field("video") == self.id)
            .select(transcripts.Segment._fields)
            .replace_schema_metadata()
        )

    @cached_property
    def triples(self) -> pa.Table | None:
        """For each label of each clip, the best first. `cosine` is null where they were taken by weight."""
        if "knowledge" not in self._steps:
            return None
        self._check_read(self._steps["regions"])
        rows = [
            {
                "clip": clip.id,
                "label": label,
                **fact._asdict(),
                "cosine": None if np.isnan(cosine) else cosine,
            }
            for clip in self._videos.clips[self.id]
            for label, facts in self._videos.knowledge.of(clip.id).items()
            for fact, cosine in facts
        ]
        return pa.Table.from_pylist(rows, TRIPLES)

    def _arrays(self, stage: str, target: str, *names: str) -> list[NDArray[Any]]:
        self._check_read(step := self._steps[stage])
        for path in self._shards(step, target):
            with open_arrays(path, stage) as file:
                if (group := file.get(group_name(self.id))) is not None:
                    return [_whole(group, name) for name in names]
        raise KgcapError(f"{path} has nothing of {self.id!r}. `kgcap run {target}` renews it.")

    def _shards(self, step: Step, target: str) -> list[Path]:
        if step.backend.rule != "concepts":
            return [self._shard(step, target)]
        folds = step.given["parser"]["folds"]
        return [self._shard(step, target, f"{fold:03d}-of-{folds:03d}") for fold in range(1, folds + 1)]

    def _shard(self, step: Step, target: str, shard: str = "") -> Path:
        shard = shard or shard_of(self.id, self._videos.run.dataset.shards)
        return self._videos.made(layout.pattern(step.stage), target, key=step.key, shard=shard)

    def _check_read(self, step: Step) -> None:
        """A skipped video must not pass for a silent or an empty one."""
        origin = step.origin
        if origin.key not in (known := self._videos.skipped):
            report = self._videos.path(layout.skipped(origin.stage), key=origin.key)
            known[origin.key] = read_json(report, "skipped")["videos"] if report.exists() else {}
        if cause := known[origin.key].get(self.id):
            raise KgcapError(f"{self.id!r} was skipped, and has no {step.stage}: {cause}")


def _planned(folder: Path, configuration: Path) -> PlannedRun:
    """A run that has not been scored yet goes by the configuration."""
    if (folder / "run.json").exists():
        return scored_run(folder)
    runs = own_runs(read_config_files([configuration])) if configuration.exists() else {}
    if folder.name not in runs:
        raise KgcapError(
            f"{folder} has no run.json, and {configuration} has no such run. "
            f"Give a finished run, or one of these: {', '.join(runs) or 'none'}."
        )
    return runs[folder.name]


def _whole(group: h5py.Group, name: str) -> NDArray[Any]:
    array = group[name]
    if name == "times" and not group.attrs.get("timed", True):
        return np.full(len(array), np.nan)
    return (array.asstr() if array.dtype == object else array)[:]
