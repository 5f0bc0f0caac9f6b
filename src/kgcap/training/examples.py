"""A run's stored clips as its captioner's batches."""

import json
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

from numpy.random import Generator

from kgcap.config.captioners import NEW_INPUTS
from kgcap.config.schema import Recipe
from kgcap.data.clip_inputs import ClipInputs, read_clip
from kgcap.data.stored_clips import StoredClips
from kgcap.data.words import split_words
from kgcap.errors import KgcapError
from kgcap.models.captioner import Description, captioner_class
from kgcap.models.interface import Captions
from kgcap.store.clips import Clip
from kgcap.store.files import HEADER_KEY
from kgcap.store.sources import Sources
from kgcap.training.batches import Pass

CACHED_BYTES = 2**28
OBJECT_BYTES = 100  # of a label or a triple, roughly
# Of model.json, beside those that a captioner describes.
FOLDER_KEYS = {
    *("captioner", "recipe", "best_epoch", "history", "videos", "reads", "clip_seconds", "versions"),
    *("device", "threads", "processes", "files", "revisions", "stages", "notes", HEADER_KEY),
}


class Examples:
    def __init__(self, sources: Sources, recipe: Recipe, earlier: Description | None = None) -> None:
        """`earlier` describes a model whose words are kept."""
        self.data, kind = StoredClips(sources), captioner_class(recipe)
        description = json.loads(json.dumps(kind.describe(recipe, self.data)))  # as its folder gives it back
        if taken := sorted(FOLDER_KEYS & description.keys()):
            raise KgcapError(
                f"A model's folder has its own `{taken[0]}`. Rename it in {kind.__name__}.describe."
            )
        description = kind.extend(description, earlier) if earlier else description
        self.captioner = kind(recipe, description, self.data.vocabulary)
        self.reads_pictures = bool(sources.dense_frames)
        self.clips, self.length = self.data.clips, cache(self._length)
        self._cached: dict[Clip, ClipInputs] = {}
        self._room = -1 if self.reads_pictures else CACHED_BYTES

    @cached_property
    def text(self) -> dict[Clip, ClipInputs]:
        return self.captioner.text_clips(self.data)

    def inputs(self, clip: Clip) -> ClipInputs:
        """The first clips to be read are kept: an epoch reads each once, so evicting would gain nothing."""
        if not clip.video:
            return self.text[clip]
        if clip in self._cached:
            return self._cached[clip]
        inputs = read_clip(self.data, clip, self.data.reads, self.captioner.limits)
        self._room -= _bytes(inputs)
        if self._room >= 0:
            self._cached[clip] = inputs
        return inputs

    def context(self, clips: Sequence[Clip]) -> Any:
        return self.captioner.context([self.inputs(clip) for clip in clips])

    def batch(self, passes: Sequence[Pass], randoms: Sequence[Generator]) -> tuple[Any, Captions]:
        inputs = [self.inputs(item.clip) for item in passes]
        return self.captioner.batch(inputs, [item.captions for item in passes], randoms)

    def _length(self, clip: Clip) -> int:
        """The clip's tokens, knowledge apart, for grouping clips of similar length. No feature is read."""
        data, limits = self.data, self.captioner.limits
        timelines = [name for name in data.reads if name in ("appearance", *NEW_INPUTS)]
        length = 0 if limits.repeat else sum(len(limits.spread(data.steps(name, clip))) for name in timelines)
        if "regions" in data.reads:
            length += len(data.region_rows(clip, limits.region_frames)[: limits.regions])
        return length + len(split_words(data.speech(clip))[: self.captioner.spoken_words])


def _bytes(inputs: ClipInputs) -> int:
    features, labels, _ = inputs.regions or (None, (), None)
    arrays = inputs.appearance, inputs.motion, features, *inputs.new.values()
    objects = len(labels) + sum(map(len, (inputs.knowledge or {}).values()))
    text = len(inputs.transcripts or "")
    return sum(array.nbytes for array in arrays if array is not None) + OBJECT_BYTES * objects + text
