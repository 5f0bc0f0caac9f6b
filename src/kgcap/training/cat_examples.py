"""Clips as CAT reads them: cropped frames or stored features, concept labels, and masked captions."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from kgcap.config import Recipe
from kgcap.models.cat import Context, State
from kgcap.models.interface import Captions
from kgcap.pieces import Pieces
from kgcap.spans import within
from kgcap.store.arrays import Shards
from kgcap.store.clips import Clip, checkpoint_split, read_clips
from kgcap.store.concepts import MARKS, MASK, read_labels
from kgcap.store.frames import read_picture
from kgcap.store.sources import Sources
from kgcap.store.spans import span_index
from kgcap.store.vocabulary import END, PAD, START
from kgcap.training.arrays import Array, feature_size, id_rows, read_rows, stack_padded
from kgcap.training.batches import Pass
from kgcap.training.usable import usable_clips, video_ends

MASKED, RANDOM = 0.8, 0.1  # of the words to predict; the rest are shown as they are


def mask_words(ids: Sequence[int], share: float, pieces: int, random: Generator) -> Array:
    """A caption's slots as (word shown, target, position). The end mark can be masked, the start mark never."""
    words = np.array([START, *ids, END])
    chosen = 1 + random.permutation(len(words) - 1)[: max(1, round(share * (len(words) - 1)))]
    targets = np.full_like(words, PAD)
    targets[chosen] = words[chosen]
    draws, others = random.random(len(chosen)), random.integers(len(MARKS), pieces, len(chosen))
    words[chosen] = np.select([draws < MASKED, draws < MASKED + RANDOM], [MASK, others], words[chosen])
    return np.stack([words, targets, np.arange(len(words))], axis=1)


def crop(picture: Array, size: int, place: Sequence[float]) -> Array:
    """`place` says how far down and across the square lies, from 0 to 1."""
    top, left = (int(share * (side - size + 1)) for share, side in zip(place, picture.shape[:2], strict=True))
    return picture[top : top + size, left : left + size]


class CatExamples:
    def __init__(self, sources: Sources, recipe: Recipe) -> None:
        self._recipe, self._clips = recipe, read_clips(sources.clips)
        self.checkpoint_split = checkpoint_split(self._clips)
        self.longest_caption = min(recipe.tokens.caption_words, recipe.cat.caption_pieces - 2)
        stored = read_labels(sources.concepts[0])
        self.pieces, self._labels = Pieces(stored.pieces), stored.labels
        self._pixels = bool(sources.dense_frames)
        self._videos = Shards(sources.dense_frames or sources.appearance, "dense_frames" if self._pixels else "appearance")
        self.ends = video_ends([self._videos])
        self.stored_size = 0 if self._pixels else feature_size(self._videos)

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
        return Context(self._video(clips, [(0.5, 0.5)] * len(clips)), nothing, nothing)

    def batch(self, passes: Sequence[Pass], randoms: Sequence[Generator]) -> tuple[Context, Captions]:
        settings, clips = self._recipe.cat, [item.clip for item in passes]
        video = self._video(clips, [random.random(2).tolist() for random in randoms])
        labels = torch.from_numpy(id_rows([[self.pieces.ids[word] for word in self._labels[c.id]] for c in clips]))
        rows = []
        for item, random in zip(passes, randoms, strict=True):
            captions = (self.pieces.split(text)[: settings.caption_pieces - 2] for text in item.captions)
            rows.append(np.vstack([mask_words(ids, settings.masked_share, len(self.pieces.names), random) for ids in captions]))
        return Context(video, labels, labels[:, :0]), Captions(*torch.from_numpy(stack_padded(rows)).unbind(-1))

    def entries(self, ids: Sequence[Sequence[int]], state: State) -> list[dict[str, Any]]:
        return [
            {"caption": self.pieces.join(caption), "concepts": [self.pieces.names[i] for i in concepts if i != PAD]}
            for caption, concepts in zip(ids, state.concepts.tolist(), strict=True)
        ]

    def _video(self, clips: Sequence[Clip], places: Sequence[Sequence[float]]) -> torch.Tensor:
        if not self._pixels:
            return torch.from_numpy(np.stack([self._features(clip) for clip in clips]))
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:  # JPEG decoding lets go of Python's lock
            return torch.from_numpy(np.stack(list(pool.map(self._frames, clips, places))))

    def _features(self, clip: Clip) -> Array:
        """Evenly spread steps, some repeated if the clip has too few: the graph has a fixed size."""
        group, frames = self._videos[clip.video], self._recipe.backbone.frames
        steps = within(group["times"][:], clip.start, clip.end)
        return read_rows(group["features"], steps[(2 * np.arange(frames) + 1) * len(steps) // (2 * frames)])

    def _frames(self, clip: Clip, place: Sequence[float]) -> Array:
        group, size = self._videos[clip.video], self._recipe.backbone.size
        rows, jpeg = group["rows"][span_index(group, clip.start, clip.end)].tolist(), group["jpeg"]
        crops = {row: crop(np.asarray(read_picture(jpeg, row)), size, place) for row in set(rows)}
        return np.stack([crops[row] for row in rows])
