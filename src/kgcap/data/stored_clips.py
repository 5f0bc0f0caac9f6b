"""A dataset's clips with the stored outputs of their stages. Features stay on disk until they are read."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image
from torch import Tensor

from kgcap.config.captioners import NEW_INPUTS
from kgcap.data.alignment import aligned, region_frames, spoken, within
from kgcap.data.arrays import Array, read_rows
from kgcap.data.clip_frames import dense_pictures
from kgcap.data.clip_inputs import Regions
from kgcap.errors import KgcapError
from kgcap.store.arrays import Shards
from kgcap.store.clips import Clip, checkpoint_split, read_clips
from kgcap.store.concepts import ConceptLabels, read_labels
from kgcap.store.knowledge import Knowledge, Retrieved
from kgcap.store.memory import Recalled, read_recalled
from kgcap.store.model import open_weights
from kgcap.store.sources import Sources
from kgcap.store.status import read_status
from kgcap.store.transcripts import read_transcripts
from kgcap.store.vocabulary import read_vocabulary
from kgcap.utils.spacing import evenly


class StoredClips:
    """A `Source`. Everything is opened at once, so that the processes that make batches share it."""

    def __init__(self, sources: Sources) -> None:
        self.sources, files = sources, sources.by_stage()
        self.reads = list(files)
        self.annotated = read_clips(sources.clips)
        self.checkpoint_split = checkpoint_split(self.annotated)
        self.vocabulary = read_vocabulary(sources.words[0]) if sources.words else None
        self.concept_labels = read_labels(sources.concepts[0]) if sources.concepts else ConceptLabels([], {})
        in_shards = "appearance", "motion", "dense_frames", "regions", *NEW_INPUTS
        self._shards = {stage: Shards(files[stage], stage) for stage in in_shards if stage in files}
        self._speech = read_transcripts(sources.transcripts)
        self._knowledge = [Knowledge(path) for path in sources.knowledge]
        self._recalled = read_recalled(sources.memory[0]) if sources.memory else {}

    def clips(self, split: str) -> list[Clip]:
        """The readable clips of a split that have captions."""
        usable = [clip for clip in self.readable() if clip.split == split and clip.captions]
        if not usable:
            annotated = sum(clip.split == split for clip in self.annotated)
            remedy = "Mend the videos named in skipped.json" if annotated else "Add some to the annotations"
            raise KgcapError(f"No usable clip among the {annotated} of the {split} split. {remedy}.")
        return usable

    def readable(self) -> list[Clip]:
        """The clips whose video has all its features and does not end before they start."""
        return [clip for clip in self.annotated if (clip.start or 0) < self.ends.get(clip.video, 0)]

    @cached_property
    def ends(self) -> dict[str, float]:
        """The duration of each video that every stage holds."""
        if not (used := list(self._shards.values())):  # speech alone; a shard's status lies beside it
            read = read_status(path.with_suffix(".json") for path in self.sources.transcripts)
            return dict.fromkeys(read.seconds, np.inf)
        return {
            video: min(shards[video].attrs["duration"] for shards in used)
            for video in used[0]
            if all(video in shards for shards in used)
        }

    def feature_size(self, stage: str) -> int:
        """0 for an input that the run does not read."""
        if stage == "memory":
            return next((len(found.summary) for found in self._recalled.values()), 0)
        if (shards := self._shards.get(stage)) is None:
            return 0
        return next((shards[video]["features"].shape[1] for video in shards), 0)

    def pretrained(self, name: str) -> tuple[dict[str, Tensor], Any]:
        """The tensors and the description of a captioner's `NewWeights`."""
        weights, settings = open_weights(self.sources.new[name][0], name)
        return weights, settings["description"]

    def steps(self, timeline: str, clip: Clip) -> Array:
        return within(self._shards[timeline][clip.video]["times"][:], clip.start, clip.end)

    def features(self, timeline: str, clip: Clip, steps: Array) -> Array:
        return read_rows(self._shards[timeline][clip.video]["features"], steps)

    def motion(self, clip: Clip, steps: Array) -> Array:
        appearance, motion = self._shards["appearance"][clip.video], self._shards["motion"][clip.video]
        return read_rows(motion["features"], aligned(steps, appearance, motion))

    def dense_frames(self, clip: Clip) -> list[Image.Image]:
        return dense_pictures(self._shards["dense_frames"][clip.video], clip.start, clip.end)

    def region_rows(self, clip: Clip, frames: int | None) -> Array:
        group = self._shards["regions"][clip.video]
        own = region_frames(group, clip.start, clip.end)
        return np.flatnonzero(np.isin(group["frame"][:], own[evenly(len(own), frames)]))

    def regions(self, clip: Clip, frames: int | None) -> Regions:
        group, rows = self._shards["regions"][clip.video], self.region_rows(clip, frames)
        labels = list(read_rows(group["labels"].asstr(), rows))
        return Regions(read_rows(group["features"], rows), labels, read_rows(group["scores"], rows))

    def speech(self, clip: Clip) -> str:
        return spoken(self._speech[clip.video], clip.start, clip.end)

    def knowledge(self, clip: Clip, regions: Regions) -> Retrieved:
        return self._knowledge[0].of(clip.id)

    def memory(self, clip: Clip) -> Recalled:
        return self._recalled[clip.id]

    def concepts(self, clip: Clip) -> Sequence[str]:
        return self.concept_labels.labels.get(clip.id, [])
