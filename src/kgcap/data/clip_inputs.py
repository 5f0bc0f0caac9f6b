"""What a captioner reads of a clip, and the one function that gathers it: in training and for a new video."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from PIL import Image

from kgcap.config.captioners import NEW_INPUTS
from kgcap.data.arrays import Array, unit
from kgcap.store.clips import Clip
from kgcap.store.knowledge import Retrieved
from kgcap.store.memory import Recalled
from kgcap.utils.spacing import evenly, middles

FRAMES_IN_MEAN = 16


@dataclass(frozen=True)
class Limits:
    """How much of a clip a captioner reads. None is all of it."""

    steps: int | None = None  # of each timeline, evenly spread
    repeat: bool = False  # whether a shorter clip repeats some, so that it has exactly `steps`
    region_frames: int | None = None  # evenly spread
    regions: int | None = None  # the best scored of those frames
    speech_around: tuple[float, float] = (0, 0)  # seconds before and after it

    def spread(self, steps: Array) -> Array:
        exact = self.steps if self.repeat else None
        return steps[middles(len(steps), exact) if exact else evenly(len(steps), self.steps)]


class Regions(NamedTuple):
    """In order of time."""

    features: Array  # (regions, size); the size is 0 for labels that have no picture
    labels: Sequence[str]
    scores: Array

    def best(self, limit: int | None) -> "Regions":
        rows = np.sort(self._ranking()[:limit])
        return Regions(self.features[rows], [self.labels[row] for row in rows], self.scores[rows])

    def objects(self) -> dict[str, float]:
        """Each label's best score, best first."""
        objects: dict[str, float] = {}
        for row in self._ranking():
            objects.setdefault(self.labels[row], float(self.scores[row]))
        return objects

    def _ranking(self) -> Array:
        return np.argsort(-self.scores, kind="stable")


@dataclass(frozen=True)
class ClipInputs:
    """A field is None unless the captioner declares the input of that name. Treat the arrays as read-only."""

    appearance: Array | None = None  # (steps, size)
    motion: Array | None = None  # (steps, size), a row for each of appearance
    dense_frames: list[Image.Image] | None = None
    regions: Regions | None = None
    transcripts: str | None = None  # what is said in the clip
    speech_around: tuple[str, str] = ("", "")  # before and after it
    knowledge: Retrieved | None = None  # triples for the regions' labels
    memory: Recalled | None = None
    concepts: Sequence[str] | None = None  # from its captions, so for a loss; empty but for a training clip
    new: Mapping[str, Array] = field(default_factory=dict)  # each new input as (steps, size)


class Source(Protocol):
    """The stages' outputs: stored by the workflow, or made from a new video when they are asked for."""

    def steps(self, timeline: str, clip: Clip) -> Array:
        """The clip's rows of `appearance` or a new input. There is at least one."""

    def features(self, timeline: str, clip: Clip, steps: Array) -> Array: ...

    def motion(self, clip: Clip, steps: Array) -> Array:
        """At these steps of appearance."""

    def dense_frames(self, clip: Clip) -> list[Image.Image]: ...

    def regions(self, clip: Clip, frames: int | None) -> Regions: ...

    def speech(self, clip: Clip) -> str: ...

    def knowledge(self, clip: Clip, regions: Regions) -> Retrieved: ...

    def memory(self, clip: Clip) -> Recalled: ...

    def concepts(self, clip: Clip) -> Sequence[str]: ...


def mean_picture(source: Source, clip: Clip) -> Array:
    """What text is compared with in CLIP's space. Its length is 1."""
    steps = source.steps("appearance", clip)
    features = source.features("appearance", clip, steps[evenly(len(steps), FRAMES_IN_MEAN)])
    return unit(unit(features).mean(axis=0))


def read_clip(source: Source, clip: Clip, reads: Collection[str], limits: Limits) -> ClipInputs:
    """`reads` names the inputs."""
    found: dict[str, Any] = {"new": {}}
    if "appearance" in reads:
        steps = limits.spread(source.steps("appearance", clip))
        found["appearance"] = source.features("appearance", clip, steps)
        if "motion" in reads:
            found["motion"] = source.motion(clip, steps)
    if "dense_frames" in reads:
        found["dense_frames"] = source.dense_frames(clip)
    if "regions" in reads:
        found["regions"] = source.regions(clip, limits.region_frames).best(limits.regions)
        if "knowledge" in reads:
            found["knowledge"] = source.knowledge(clip, found["regions"])
    if "transcripts" in reads:
        found["transcripts"] = source.speech(clip)
        (before, after), start, end = limits.speech_around, clip.start, clip.end
        found["speech_around"] = (
            "" if start is None else source.speech(replace(clip, start=max(start - before, 0), end=start)),
            "" if end is None else source.speech(replace(clip, start=end, end=end + after)),
        )
    if "memory" in reads:
        found["memory"] = source.memory(clip)
    if "concepts" in reads:
        found["concepts"] = source.concepts(clip)
    for name in filter(reads.__contains__, NEW_INPUTS):
        found["new"][name] = source.features(name, clip, limits.spread(source.steps(name, clip)))
    return ClipInputs(**found)
