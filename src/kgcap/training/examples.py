"""Clips as TextKG reads them. Features stay on disk until their batch is made, but for a small cache."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from kgcap.config.schema import Tokens
from kgcap.data.alignment import aligned, region_frames, spoken, within
from kgcap.data.words import join_words
from kgcap.models.interface import Captions
from kgcap.models.textkg.tokens import Context, Sizes
from kgcap.store.arrays import Shards
from kgcap.store.clips import Clip, checkpoint_split, read_clips
from kgcap.store.knowledge import Knowledge
from kgcap.store.sources import Sources
from kgcap.store.status import read_status
from kgcap.store.transcripts import read_transcripts
from kgcap.store.vocabulary import END, START, UNKNOWN, read_vocabulary
from kgcap.training.arrays import Array, feature_size, read_rows, stack_padded
from kgcap.training.batches import Pass
from kgcap.training.contexts import NO_FEATURES, ContextMaker, as_batch, best_scored
from kgcap.training.usable import CLIPS_AT_ONCE, usable_clips, video_ends
from kgcap.utils.spacing import evenly

CACHED_BYTES = 2**28


class Examples:
    clips_at_once, reads_pictures = CLIPS_AT_ONCE, False

    def __init__(self, sources: Sources, limits: Tokens) -> None:
        self.limits, self._sources = limits, sources
        self.longest_caption = limits.caption_words
        self.vocabulary = read_vocabulary(sources.words[0])
        self._clips = read_clips(sources.clips)
        self._appearance = Shards(sources.appearance, "appearance")
        self.checkpoint_split = checkpoint_split(self._clips)
        self._motion = Shards(sources.motion, "motion")
        self._regions = Shards(sources.regions, "regions")
        self._speech = read_transcripts(sources.transcripts)
        self._knowledge = Knowledge(sources.knowledge[0]) if sources.knowledge else None
        ids = {word: index for index, word in enumerate(self.vocabulary.words)}
        self._maker = ContextMaker(ids, self.vocabulary.relations, limits)
        self._cached: dict[Clip, tuple[Array, ...]] = {}
        self._room = CACHED_BYTES
        self.sizes = Sizes(
            video=feature_size(self._appearance) + feature_size(self._motion),
            region=feature_size(self._regions),
            word=self.vocabulary.vectors.shape[1],
            writable_words=self.vocabulary.writable,
            trained_words=self.vocabulary.trained,
            relations=len(self.vocabulary.relations),
        )

    def clips(self, split: str) -> list[Clip]:
        """The clips of a split whose video has all its features and does not end before they start."""
        return usable_clips(self._clips, split, self.ends)

    @cached_property
    def ends(self) -> dict[str, float]:
        used = [
            shards
            for shards, files in [
                (self._appearance, self._sources.appearance),
                (self._motion, self._sources.motion),
                (self._regions, self._sources.regions),
            ]
            if files
        ]
        if used:
            return video_ends(used)
        # Speech alone; a shard's status lies beside it.
        read = read_status(path.with_suffix(".json") for path in self._sources.transcripts)
        return dict.fromkeys(read.seconds, np.inf)

    def length(self, clip: Clip) -> int:
        """The clip's context tokens, knowledge apart, for grouping clips of similar length."""
        steps = len(self._steps(clip)) if self._sources.appearance else 0
        regions = len(self._region_rows(clip)) if self._sources.regions else 0
        return steps + regions + len(self._maker.transcript(self._said(clip)))

    def context(self, clips: Sequence[Clip]) -> Context:
        return as_batch([self._context(clip) for clip in clips])

    def batch(self, passes: Sequence[Pass], randoms: Sequence[Any]) -> tuple[Context, Captions]:
        clips, captions = zip(*passes, strict=True)
        return self.context(clips), self.captions(captions)

    def entries(self, ids: Sequence[Sequence[int]], state: Any) -> list[dict[str, Any]]:
        return [{"caption": join_words([self.vocabulary.words[index] for index in row])} for row in ids]

    def captions(self, texts: Sequence[Sequence[str]]) -> Captions:
        """`texts` has the captions of each clip of a batch."""
        rows = []
        for captions in texts:
            slots: list[tuple[int, int, int]] = []
            for caption in captions:
                ids = self._maker.encode(caption)[: self.limits.caption_words]
                ids = [index if index < self.sizes.writable_words else UNKNOWN for index in ids]
                slots += zip([START, *ids], [*ids, END], range(len(ids) + 1), strict=True)
            rows.append(np.array(slots))
        return Captions(*torch.from_numpy(stack_padded(rows)).unbind(-1))

    def _context(self, clip: Clip) -> tuple[Array, ...]:
        """The first clips to be read are kept: an epoch reads each once, so evicting would gain nothing."""
        if clip in self._cached:
            return self._cached[clip]
        context = self._read(clip)
        self._room -= sum(part.nbytes for part in context)
        if self._room >= 0:
            self._cached[clip] = context
        return context

    def _read(self, clip: Clip) -> tuple[Array, ...]:
        video, regions, labels = NO_FEATURES, NO_FEATURES, []
        if self._sources.appearance:
            appearance, steps = self._appearance[clip.video], self._steps(clip)
            video = read_rows(appearance["features"], steps)
            if self._sources.motion:
                motion = self._motion[clip.video]
                video = np.hstack([video, read_rows(motion["features"], aligned(steps, appearance, motion))])
        if self._sources.regions:
            group, rows = self._regions[clip.video], self._region_rows(clip)
            regions, labels = (
                read_rows(group["features"], rows),
                list(read_rows(group["labels"].asstr(), rows)),
            )
        retrieved = self._knowledge.of(clip.id) if self._knowledge else {}
        return self._maker.arrays(video, regions, labels, retrieved, self._said(clip))

    def _steps(self, clip: Clip) -> Array:
        steps = within(self._appearance[clip.video]["times"][:], clip.start, clip.end)
        return steps[evenly(len(steps), self.limits.video_steps)]

    def _region_rows(self, clip: Clip) -> Array:
        """Regions of evenly spaced frames; the best scored, should they exceed the limit."""
        group = self._regions[clip.video]
        frames = region_frames(group, clip.start, clip.end)
        rows = np.flatnonzero(
            np.isin(group["frame"][:], frames[evenly(len(frames), self.limits.region_frames)])
        )
        if len(rows) > self.limits.regions:
            rows = rows[best_scored(read_rows(group["scores"], rows), self.limits.regions)]
        return rows

    def _said(self, clip: Clip) -> str:
        return spoken(self._speech[clip.video], clip.start, clip.end)
