"""The clips stage: annotation files in, one table of clips with splits out."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from kgcap.data.datasets.collection import AnnotationFile, collect, count
from kgcap.data.datasets.splits import assign_splits, hold_out, thin_out
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip, write_clips

log = logging.getLogger(__name__)


def split_clips(
    files: Sequence[AnnotationFile],
    clips: Sequence[Clip],
    *,
    format: str,
    val_share: float,
    test_share: float,
    split_seed: int,
    holdout: bool,
    train_videos: int | None = None,
) -> list[Clip]:
    """Only a plain table is split at random: a benchmark's scores mean something only on its own splits."""
    try:
        if format != "table" and (blank := next((clip for clip in clips if not clip.split), None)):
            raise KgcapError(f"{blank.id} has no split. {split_remedy(format)}")
        clips = assign_splits(clips, val_share, test_share, split_seed)
        clips = hold_out(clips, val_share, split_seed) if holdout else clips
        return thin_out(clips, train_videos, split_seed) if train_videos else clips
    except KgcapError as error:
        raise KgcapError(f"{', '.join(str(file.path) for file in files)}: {error}") from error


def split_remedy(format: str) -> str:
    mapping = "List youtube_mapping.txt among the annotations, or give" if format == "msvd" else "Give"
    return f"{mapping} each file its split, as in `annotations: {{train: a.json, val: b.json}}`."


def make_clips(files: Sequence[AnnotationFile], output: Path, **settings: Any) -> None:
    """Write the clips, each with a split. Captions are sorted, so the order of rows changes nothing."""
    collection = collect(settings["format"], files)
    for problem in collection.problems:
        log.warning("%s", problem)
    clips = split_clips(files, collection.clips, **settings)
    for split, counts in count(clips)["splits"].items():
        log.info("%s: %d videos, %d clips, %d captions", split, *counts.values())
    write_clips(output, settings, (replace(clip, captions=tuple(sorted(clip.captions))) for clip in clips))
