"""Clips as CAT reads them: cropped frames or stored features, concept labels, and masked captions."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from kgcap.config.schema import Recipe
from kgcap.data.wordpieces import Pieces
from kgcap.models.cat.network import Context, State
from kgcap.models.interface import Captions
from kgcap.store.arrays import Shards
from kgcap.store.clips import Clip, checkpoint_split, read_clips
from kgcap.store.concepts import MARKS, MASK, read_labels
from kgcap.store.sources import Sources
from kgcap.store.vocabulary import END, PAD, START
from kgcap.training.arrays import Array, feature_size, id_rows, read_rows, stack_padded
from kgcap.training.batches import Pass
from kgcap.training.clip_frames import CENTRE, crop, dense_pictures, spread_steps
from kgcap.training.usable import CLIPS_AT_ONCE, usable_clips, video_ends

MASKED, RANDOM = 0.8, 0.1  # of the words to predict; the rest are shown as they are


def mask_words(ids: Sequence[int], share: float, pieces: int, random: Generator) -> Array:
    """A caption's slots as (word shown, target, position). Of the marks, only the end can be masked."""
    words = np.array([START, *ids, END])
    chosen = 1 + random.permutation(len(words) - 1)[: max(1, round(share * (len(words) - 1)))]
    targets = np.full_like(words, PAD)
    targets[chosen] = words[chosen]
    draws, others = random.random(len(chosen)), random.integers(len(MARKS), pieces, len(chosen))
    words[chosen] = np.select([draws < MASKED, draws < MASKED + RANDOM], [MASK, others], words[chosen])
    return np.stack([words, targets, np.arange(len(words))], axis=1)


def longest_caption(recipe: Recipe) -> int:
    """In pieces, without the two marks."""
    return min(recipe.tokens.caption_words, recipe.cat.caption_pieces - 2)


class CatExamples:
    def __init__(self, sources: Sources, recipe: Recipe) -> None:
        self.sources, self._recipe, self._clips = sources, recipe, read_clips(sources.clips)
        self.checkpoint_split = checkpoint_split(self._clips)
        self.longest_caption = longest_caption(recipe)
        stored = read_labels(sources.concepts[0])
        self.pieces, self._labels = Pieces(stored.pieces), stored.labels
        self.reads_pictures = bool(sources.dense_frames)
        self._videos = Shards(
            sources.dense_frames or sources.appearance,
            "dense_frames" if self.reads_pictures else "appearance",
        )
        self.ends = video_ends([self._videos])
        self.stored_size = 0 if self.reads_pictures else feature_size(self._videos)
        training = recipe.training  # as many clips as fit for training fit for decoding
        self.clips_at_once = training.passes_at_once or (
            training.batch_size if self.reads_pictures else CLIPS_AT_ONCE
        )

    def clips(self, split: str) -> list[Clip]:
        return usable_clips(self._clips, split, self.ends)

    def all_clips(self) -> list[Clip]:
        """The usable clips of every split."""
        return [clip for clip in self._clips if (clip.start or 0) < self.ends.get(clip.video, 0)]

    def length(self, clip: Clip) -> int:
        return 0  # all have the same number of tokens

    def concept_shares(self, clips: Sequence[Clip]) -> torch.Tensor:
        """For each piece, the share of these training clips that have it as a concept."""
        counts = Counter(label for clip in clips for label in self._labels[clip.id])
        return torch.tensor([counts[piece] / len(clips) for piece in self.pieces.names])

    def context(self, clips: Sequence[Clip]) -> Context:
        nothing = torch.zeros(len(clips), 0, dtype=torch.int64)
        return Context(self._video(clips, [CENTRE] * len(clips)), nothing, nothing)

    def batch(self, passes: Sequence[Pass], randoms: Sequence[Generator]) -> tuple[Context, Captions]:
        clips = [item.clip for item in passes]
        video = self._video(clips, [random.random(2).tolist() for random in randoms])
        labels = id_rows([[self.pieces.ids[word] for word in self._labels[clip.id]] for clip in clips])
        rows = [
            np.vstack([self._slots(caption, random) for caption in item.captions])
            for item, random in zip(passes, randoms, strict=True)
        ]
        context = Context(video, torch.from_numpy(labels), torch.zeros(len(clips), 0, dtype=torch.int64))
        return context, Captions(*torch.from_numpy(stack_padded(rows)).unbind(-1))

    def entries(self, ids: Sequence[Sequence[int]], state: State) -> list[dict[str, Any]]:
        return [
            {
                "caption": self.pieces.join(caption),
                "concepts": [self.pieces.names[i] for i in concepts if i != PAD],
            }
            for caption, concepts in zip(ids, state.concepts.tolist(), strict=True)
        ]

    def _video(self, clips: Sequence[Clip], places: Sequence[Sequence[float]]) -> torch.Tensor:
        if not self.reads_pictures:
            return torch.from_numpy(np.stack([self._features(clip) for clip in clips]))
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:  # JPEG decoding lets go of Python's lock
            return torch.from_numpy(np.stack(list(pool.map(self._frames, clips, places))))

    def _features(self, clip: Clip) -> Array:
        group = self._videos[clip.video]
        steps = spread_steps(group["times"][:], clip.start, clip.end, self._recipe.backbone.frames)
        return read_rows(group["features"], steps)

    def _frames(self, clip: Clip, place: Sequence[float]) -> Array:
        pictures = dense_pictures(self._videos[clip.video], clip.start, clip.end)
        return crop(pictures, self._recipe.backbone.size, place)

    def _slots(self, caption: str, random: Generator) -> Array:
        ids = self.pieces.split(caption)[: self._recipe.cat.caption_pieces - 2]
        return mask_words(ids, self._recipe.cat.masked_share, len(self.pieces.names), random)
