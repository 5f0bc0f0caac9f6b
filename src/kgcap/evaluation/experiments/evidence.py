"""What the stages found in a clip, for people to look at."""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from kgcap.data.alignment import clip_labels, region_frames, spoken, within
from kgcap.data.datasets.sources import load_json
from kgcap.evaluation.experiments.tasks import RunFiles
from kgcap.store.arrays import Shards
from kgcap.store.clips import Clip
from kgcap.store.frames import read_picture
from kgcap.store.knowledge import Knowledge
from kgcap.store.memory import Recalled, read_recalled
from kgcap.store.spans import span_index
from kgcap.store.transcripts import read_transcripts
from kgcap.utils.spacing import evenly

SECONDS_APART = 0.3  # most that a frame and its boxes may be


class Box(NamedTuple):
    label: str
    score: float
    edges: list[float]  # left, top, right and bottom, as shares


class Shot(NamedTuple):
    picture: Image.Image
    time: float | None
    boxes: list[Box]


class Triple(NamedTuple):
    text: str
    graph: str
    cosine: float | None  # None where it was taken by weight


def predictions(run: RunFiles) -> dict[str, dict[str, Any]]:
    return {entry["image_id"]: entry for entry in load_json(run.folder / "predictions.json")}


class Evidence:
    """From runs of one dataset. All but pictures and memory come from `lead`, the run that reads the most."""

    def __init__(self, runs: Sequence[RunFiles]) -> None:
        self._runs = sorted(runs, key=_reach, reverse=True)
        self.lead = self._runs[0]
        self.remembering = next((run for run in self._runs if "memory" in run.stages), None)
        stages = self.lead.stages
        self._regions = Shards(stages.get("regions", []), "regions")
        self._speech = read_transcripts(stages.get("masked") or stages.get("transcripts", []))
        self._knowledge = [Knowledge(path) for path in stages.get("knowledge", [])]

    def transcript(self, clip: Clip) -> str:
        return spoken(self._speech[clip.video], clip.start, clip.end)

    def objects(self, clip: Clip) -> list[str]:
        return (
            clip_labels(self._regions[clip.video], clip.start, clip.end)
            if clip.video in self._regions
            else []
        )

    def triples(self, clip: Clip) -> list[Triple]:
        """By their cosine to the speech, or else each label's first, then each label's second."""
        ranked = sorted(
            (rank if math.isnan(cosine) else -cosine, fact, cosine)
            for store in self._knowledge
            for facts in store.of(clip.id).values()
            for rank, (fact, cosine) in enumerate(facts)
        )
        triples = (
            Triple(
                f"{fact.head} \N{EN DASH} {fact.relation} \N{EN DASH} {fact.tail}",
                fact.graph,
                None if math.isnan(cosine) else round(cosine, 2),
            )
            for _, fact, cosine in ranked
        )
        return list(dict.fromkeys(triples))

    def remembered(self, clip: Clip) -> list[tuple[str, float]]:
        """With their nearness, from the first run that has a memory."""
        found = self._recalled.get(clip.id)
        return [(text, round(nearness, 2)) for text, nearness in found.nearest().items()] if found else []

    def shots(self, clip: Clip, count: int) -> list[Shot]:
        """Evenly spread frames, among those that were searched for regions if any were."""
        if clip.video in self._frames:
            group, searched = self._frames[clip.video], self._searched(clip)
            times = group["times"][:]
            wanted = np.array(list(searched)) if searched else times[within(times, clip.start, clip.end)]
            shots = []
            for time in _spread(wanted, count):
                step = int(np.abs(times - time).argmin())
                boxes = (
                    self._boxes(clip, searched[time])
                    if searched and abs(times[step] - time) < SECONDS_APART
                    else []
                )
                shots.append(Shot(read_picture(group["jpeg"], step), float(times[step]), boxes))
            return shots
        if clip.video in self._dense:
            group = self._dense[clip.video]
            if (span := span_index(group, clip.start, clip.end)) is not None:
                rows = _spread(np.unique(group["rows"][span]), count)
                return [Shot(read_picture(group["jpeg"], row), None, []) for row in rows]
        return []

    @cached_property
    def _recalled(self) -> dict[str, Recalled]:
        return next(map(read_recalled, self._first("memory")), {})

    @cached_property
    def _frames(self) -> Shards:
        return Shards(self._first("frames"), "frames")

    @cached_property
    def _dense(self) -> Shards:
        return Shards(self._first("dense_frames"), "dense_frames")

    def _first(self, stage: str) -> list[Path]:
        return next((run.stages[stage] for run in self._runs if stage in run.stages), [])

    def _searched(self, clip: Clip) -> dict[float, int]:
        """The frames of a detector, by time."""
        if clip.video not in self._regions:
            return {}
        group = self._regions[clip.video]
        if "spans" in group or group.attrs.get("events") or not group.attrs.get("timed", True):
            return {}
        frames = region_frames(group, clip.start, clip.end)
        return dict(zip(group["times"][:][frames].tolist(), frames.tolist(), strict=True))

    def _boxes(self, clip: Clip, frame: int) -> list[Box]:
        group = self._regions[clip.video]
        rows = slice(*np.searchsorted(group["frame"][:], [frame, frame + 1]))
        found = zip(
            group["labels"].asstr()[rows], group["scores"][rows].tolist(), group["boxes"][rows], strict=True
        )
        return [
            Box(label, round(score, 2), edges.astype(float).clip(0, 1).round(3).tolist())
            for label, score, edges in found
            if np.isfinite(edges).all()
        ]


def _spread(values: Any, count: int) -> list[Any]:
    return values[evenly(len(values), count)].tolist()


def _reach(run: RunFiles) -> tuple[bool, bool, int, bool]:
    ranked = not any(path.name.startswith("by-weight") for path in run.stages.get("knowledge", []))
    return "regions" in run.stages, "masked" not in run.stages, len(run.stages), ranked
