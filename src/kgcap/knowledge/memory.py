"""The memory of captions: for each clip, the captions near it in CLIP's space, and a summary of them.

The summary takes a picture into the space of text, as in DeCap (Li et al. 2023).
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np
from scipy.special import softmax

from kgcap.config.backends import load_backend
from kgcap.config.schema import Memory
from kgcap.data.arrays import Array, unit
from kgcap.data.clip_inputs import mean_picture
from kgcap.data.controls import strangers
from kgcap.data.stored_clips import StoredClips
from kgcap.data.words import split_words
from kgcap.store.clips import Clip, read_reference_sets
from kgcap.store.memory import Bank, Recalled, Texts, read_texts, write_memory
from kgcap.store.sources import Sources
from kgcap.utils.progress import progress

DOUBT = 2  # the training clips' mean counts as if this many more were zero, which matters when they are few
CLIPS_AT_ONCE = 64

Rows = Sequence[Sequence[int]]  # of the bank, for each query

log = logging.getLogger(__name__)


def clip_means(texts: Texts) -> tuple[Array, Array]:
    """The mean vector of each clip's captions, and how many those are."""
    _, firsts, counts = np.unique(texts.clips, return_index=True, return_counts=True)
    return np.add.reduceat(texts.vectors, firsts, dtype=np.float32) / counts[:, None].astype(
        np.float32
    ), counts


class Recaller:
    """Nearness is a cosine, once pictures and captions have each lost their mean: CLIP keeps the two apart.

    A caption is placed halfway to the mean of its clip's captions, which says more about that clip.
    """

    def __init__(self, bank: Bank, settings: Memory) -> None:
        self._bank, self._settings = bank, settings
        self._vectors = bank.texts.vectors.astype(np.float32)
        places = self._vectors + np.repeat(*clip_means(bank.texts), axis=0)
        self._places = unit(places - places.mean(axis=0))

    def __call__(self, queries: Array, hidden: Rows = (), unlisted: Rows = ()) -> list[Recalled]:
        """A query gets nothing of its `hidden` rows, and its `unlisted` ones only in the summary."""
        nearness, means = self.weigh(queries, hidden)
        _hide(nearness, unlisted)
        summaries = unit(means - self._bank.centre) * means.any(axis=1, keepdims=True)
        return [
            Recalled(*self._nearest(row), summary) for row, summary in zip(nearness, summaries, strict=True)
        ]

    def rows_of(self, file: PurePath) -> list[int]:
        """The training captions of the video whose name the path ends in."""
        paths = file, file.with_suffix("")
        names = {"/".join(path.parts[first:]) for path in paths for first in range(len(path.parts))}
        return [row for row, video in enumerate(self._bank.texts.videos[: self._bank.own]) if video in names]

    def weigh(self, queries: Array, hidden: Rows) -> tuple[Array, Array]:
        """Each caption's nearness to each query, and the mean of their vectors by it."""
        nearness = unit(queries - self._bank.usual) @ self._places.T
        _hide(nearness, hidden)
        seen = np.isfinite(nearness).any(axis=1, keepdims=True)  # not with one training video and no more
        weights = softmax(np.where(seen, nearness, 0) / self._settings.temperature, axis=1)
        return nearness, weights @ self._vectors * seen

    def _nearest(self, nearness: Array) -> tuple[Array, Array]:
        count = min(len(nearness), self._settings.neighbours)
        least = max(np.partition(nearness, -count)[-count], -2)  # a hidden row is below any cosine
        rows = np.flatnonzero(nearness >= least)
        rows = rows[np.argsort(-nearness[rows], kind="stable")[:count]]
        return self._bank.texts.captions[rows], nearness[rows]


def build_memory(sources: Sources, settings: Memory, output: Path) -> None:
    """Of the other splits' captions, it reads only which added ones to leave out, unless it is an oracle."""
    data = StoredClips(replace(sources, added_text=[]))
    training, clips = data.clips("train"), data.readable()
    embed = load_backend("memory", settings)
    texts = own = Texts.of(training, embed)
    for path in sources.added_text:
        added = _foreign(
            read_texts(path), [clip for each in read_reference_sets(sources.clips) for clip in each]
        )
        added = added._replace(clips=added.clips + len(training))
        texts = Texts(*map(np.concatenate, zip(own, added, strict=True)))
    queries = np.stack([mean_picture(data, clip) for clip in progress(clips, "clips")])
    if settings.control == "shuffled":
        queries = queries[strangers(clips)]
    elif settings.control == "oracle":
        captioned = [bool(clip.captions) for clip in clips]
        queries[captioned] = unit(clip_means(Texts.of(clips, embed))[0])
    trains = np.array([clip.split == "train" for clip in clips])
    usual = queries[trains].sum(axis=0) / (int(trains.sum()) + DOUBT)
    hidden, unlisted = _own_rows(own, clips)

    def batches(rows: Array) -> Iterator[tuple[Array, Rows, Rows]]:
        for batch in progress(np.split(rows, range(CLIPS_AT_ONCE, len(rows), CLIPS_AT_ONCE)), "batches"):
            yield queries[batch], [hidden[row] for row in batch], [unlisted[row] for row in batch]

    bank = Bank(texts, len(own.captions), usual, np.zeros_like(queries[0]))
    recaller = Recaller(bank, settings)
    means = [recaller.weigh(asked, own)[1] for asked, own, _ in batches(np.flatnonzero(trains))]
    bank.centre[:] = np.vstack(means).mean(axis=0)
    recalled = [found for batch in batches(np.arange(len(clips))) for found in recaller(*batch)]
    write_memory(
        output,
        settings.model_dump(),
        bank,
        {clip.id: found for clip, found in zip(clips, recalled, strict=True)},
    )


def added_clips(bank: Bank) -> dict[Clip, Recalled]:
    """The added captions as clips to train on. A clip's summary is the mean of its own captions."""
    added = Texts(*(part[bank.own :] for part in bank.texts))
    if not len(added.captions):
        return {}
    means, counts = clip_means(added)
    groups = np.split(added.captions, counts.cumsum()[:-1])
    return {
        Clip(str(number), "", None, None, "train", tuple(captions)): Recalled(
            captions[:0], np.zeros(0), summary
        )
        for number, (captions, summary) in enumerate(
            zip(groups, unit(means - means.mean(axis=0)), strict=True)
        )
    }


def _foreign(added: Texts, clips: Sequence[Clip]) -> Texts:
    """Without the captions of the dataset's videos, and those with the words of one of its captions."""
    videos = {PurePath(clip.video).stem for clip in clips} | {clip.video for clip in clips}
    known = {tuple(split_words(caption)) for clip in clips for caption in clip.captions} | {()}
    theirs = {video for video in set(added.videos) if videos & {video, PurePath(video).stem}}
    kept = [
        video not in theirs and tuple(split_words(caption)) not in known
        for caption, video in zip(added.captions, added.videos, strict=True)
    ]
    log.info("%d captions are added, and %d are left out as the dataset's own", sum(kept), kept.count(False))
    return Texts(*(part[kept] for part in added))


def _hide(nearness: Array, rows: Rows) -> None:
    for own, hidden in zip(nearness, rows, strict=False):
        own[list(hidden)] = -np.inf


def _own_rows(own: Texts, clips: Sequence[Clip]) -> tuple[Rows, Rows]:
    """For each clip, its video's training captions and, if it trains, those with the words of its own.

    Its summary needs the latter. Where clips share their captions, it would otherwise point away from the
    right one in training, and toward it later.
    """
    by_video, by_words = defaultdict(list), defaultdict(list)
    for row, (caption, video) in enumerate(zip(own.captions, own.videos, strict=True)):
        by_video[video].append(row)
        by_words[tuple(split_words(caption))].append(row)
    known = [clip.captions if clip.split == "train" else () for clip in clips]
    return (
        [by_video[clip.video] for clip in clips],
        [[row for caption in own for row in by_words[tuple(split_words(caption))]] for own in known],
    )
