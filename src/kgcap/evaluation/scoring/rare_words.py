"""Recall and precision of words, by how often the training captions have them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from kgcap.data.words import split_words
from kgcap.metrics.ngrams import Floats
from kgcap.store.clips import Clip
from kgcap.store.sums import Sums, by_video

EDGES = (0, 20, 100, 1000)
BANDS = ("outside", *(f"{low + 1}-{high}" for low, high in pairwise(EDGES)), f"over {EDGES[-1]}")


def training_counts(
    clips: Iterable[Clip], reports: Sequence[Mapping[str, Any]], min_count: int = 1
) -> Counter[str]:
    """How often a model was shown each word, given its run's reports of skipped videos.

    The vocabulary is drawn from all annotations, and a word that they have under `min_count` times counts 0.
    """
    # A video without speech is lost only to a run that reads nothing else.
    needed = [report for report in reports if report["stage"] != "transcripts"] or reports
    annotated, shown = Counter[str](), Counter[str]()
    for clip in clips:
        if clip.split == "train":
            words = [word for text in clip.captions for word in split_words(text)]
            annotated.update(words)
            if not any(clip.video in own["videos"] or clip.id in own.get("clips", ()) for own in needed):
                shown.update(words)
    return Counter({word: count for word, count in shown.items() if annotated[word] >= min_count})


def word_sums(clips: Sequence[Clip], captions: Mapping[str, str], counts: Counter[str]) -> Sums:
    return text_sums(
        [(own.video, captions[own.id], own.captions) for own in clips if own.id in captions], counts
    )


def text_sums(
    items: Sequence[tuple[str, str, Sequence[str]]], counts: Counter[str], segmented: bool = False
) -> Sums:
    """For each band, an item's distinct words: in both its caption and its references, in these, in that.

    An item is a video's name, a caption and its references.
    """
    rows = np.zeros((len(items), len(BANDS), 3))
    for row, (_, caption, references) in zip(rows, items, strict=True):
        written = set(split_words(caption, segmented))
        wanted = {word for text in references for word in split_words(text, segmented)}
        for column, words in enumerate([written & wanted, wanted, written]):
            for word in words:
                row[bisect_left(EDGES, counts[word]), column] += 1
    owners = [item[0] for item in items]
    videos = sorted(set(owners))
    return Sums(videos, {band: by_video(videos, owners, rows[:, at]) for at, band in enumerate(BANDS)})


def word_record(sums: Sums) -> dict[str, dict[str, Any]]:
    return {band: _rates(rows.sum(axis=0)) for band, rows in sums.columns.items()}


def _rates(total: Floats) -> dict[str, Any]:
    both, wanted, written = (int(count) for count in total)
    return {
        "recall": 100 * both / wanted if wanted else None,
        "precision": 100 * both / written if written else None,
        "in_references": wanted,
        "written": written,
    }
