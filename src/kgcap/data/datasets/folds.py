"""A run's own splits: one fold of a cross-validation, or training captions without some words."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from kgcap.config.schema import Split
from kgcap.data.datasets import msrvtt
from kgcap.data.datasets.collection import AnnotationFile, count
from kgcap.data.datasets.sources import Source
from kgcap.data.datasets.splits import by_hash
from kgcap.data.words import split_words
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip, read_reference_sets, write_clips

SPAN_IN_NAME = ("msvd", "vatex", "vatex_zh")  # their videos are named `source_start_end`

log = logging.getLogger(__name__)


def source_videos(format: str, files: Sequence[AnnotationFile], clips: Sequence[Clip]) -> dict[str, str]:
    """For each video, the one that it was cut from. Where the annotations do not tell, it is its own."""
    known: dict[str, str] = {}
    for file in files if format == "msrvtt" else ():
        known |= msrvtt.addresses(Source(file.path))
    parts = 2 * (format in SPAN_IN_NAME)
    return {clip.video: known.get(clip.video) or clip.video.rsplit("_", parts)[0] for clip in clips}


def divide(clips: Sequence[Clip], sources: Mapping[str, str], settings: Split) -> list[Clip]:
    clips = _fold(clips, sources, settings) if settings.folds else clips
    return _without(clips, settings.unseen) if settings.unseen else list(clips)


def _fold(clips: Sequence[Clip], sources: Mapping[str, str], settings: Split) -> list[Clip]:
    """Only some videos have a second set of references, so no fold uses it."""
    ordered, folds = by_hash(set(sources.values()), settings.seed), settings.folds or 1
    tested = ordered[settings.fold - 1 :: folds]
    rest = [source for place, source in enumerate(ordered) if place % folds != settings.fold - 1]
    if len(ordered) < folds or len(rest) < 2:
        raise KgcapError(
            f"{len(ordered)} source videos cannot fill {folds} folds and leave two to train and validate on. "
            "Add videos, or choose another number of `folds`."
        )
    held = min(max(round(settings.val_share * len(rest)), 1), len(rest) - 1)
    splits = dict.fromkeys(tested, "test") | dict.fromkeys(rest[:held], "val")
    return [c.in_split(splits.get(sources[c.video], "train")) for c in clips if c.reference_set == 1]


def _without(clips: Sequence[Clip], unseen: Sequence[str]) -> list[Clip]:
    """Validation loses those captions too, since it chooses the checkpoint."""
    phrases = {phrase: f" {' '.join(split_words(phrase))} " for phrase in unseen}
    scored = "test" if any(clip.split == "test" for clip in clips) else "val"
    kept, found = [], Counter[str]()

    def is_free(caption: str) -> bool:
        text = f" {' '.join(split_words(caption))} "
        found.update(held := [phrase for phrase, words in phrases.items() if words in text])
        return not held

    for clip in clips:
        free = tuple(filter(is_free, clip.captions))
        if clip.split in (scored, "test") or len(free) == len(clip.captions):
            kept.append(clip)
        elif free:
            kept.append(replace(clip, captions=free))
    if absent := [phrase for phrase in phrases if not found[phrase]]:
        raise KgcapError(f"No caption has {absent[0]!r}. Correct it in `split.unseen`.")
    if not any(clip.split == "train" for clip in kept):
        raise KgcapError("Every training caption has a word of `split.unseen`. Name fewer.")
    return kept


def divide_clips(
    table: Path, format: str, files: Sequence[AnnotationFile], settings: Split, output: Path
) -> None:
    clips = [clip for own in read_reference_sets(table) for clip in own]
    clips = divide(clips, source_videos(format, files, clips), settings)
    for split, counts in count(clips)["splits"].items():
        log.info("%s: %d videos, %d clips, %d captions", split, *counts.values())
    write_clips(output, settings.model_dump(), clips)
