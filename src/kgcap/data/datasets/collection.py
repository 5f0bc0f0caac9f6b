"""A dataset's annotation files, joined."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from kgcap.data.datasets.msvd import split_of
from kgcap.data.datasets.msvd_mapping import is_mapping, read_mapping
from kgcap.data.datasets.readers import read_annotations
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip

SPLITS = ("train", "holdout", "val", "test")
# Their files do not say which split they hold, but their names do.
NAMED_BY_SPLIT = ("activitynet", "vatex", "vatex_zh")


class AnnotationFile(NamedTuple):
    path: Path
    split: str | None = None  # given by the user to all of its clips


@dataclass(frozen=True)
class Collection:
    clips: list[Clip]  # in order of video and time
    problems: list[str]  # oddities that did not stop the reading
    aliases: dict[str, str]  # another name under which a video's files may be found


def collect(format: str, files: Sequence[AnnotationFile]) -> Collection:
    """A clip in several files gets the captions of all."""
    places = [file.path.resolve() for file in files]
    for number, file in enumerate(files):
        if places[number] in places[:number]:
            raise KgcapError(f"{file.path} is given twice, which would double its captions. Name it once.")
    mappings = [file for file in files if format == "msvd" and is_mapping(file.path)]
    numbers = {name: number for file in mappings for name, number in read_mapping(file.path).items()}
    if len(mappings) == len(files):
        given = "".join(f"{file.path} names videos and has no captions. " for file in mappings)
        raise KgcapError(f"{given}Name at least one file of captions.")

    clips: dict[tuple[int, str], Clip] = {}
    origins: dict[str, tuple[Path, str | None]] = {}
    problems: list[str] = []
    for number, (path, split) in enumerate((file for file in files if file not in mappings), 1):
        annotations = read_annotations(path, format)
        problems += annotations.problems
        own = _mapped(path, annotations.clips, numbers, problems)
        if split := split or (_split_in_name(path) if format in NAMED_BY_SPLIT else None):
            own = [clip.in_split(split) for clip in own]
        sets: Counter[str] = Counter()  # how many earlier files have each video
        if format == "activitynet" and split != "train":
            sets.update(video for video, _ in {(clip.video, clip.reference_set) for clip in clips.values()})
        for clip in own:
            reference_set = 1 + sets[clip.video]
            first_path, first_split = origins.setdefault(clip.id, (path, clip.split))
            if first_split != clip.split:
                raise KgcapError(
                    f"The split of {clip.id} is {first_split or 'blank'} in {first_path} and "
                    f"{clip.split or 'blank'} in {path}. Keep each clip in one split."
                )
            earlier = clips.get((reference_set, clip.id))
            if earlier and (earlier.start, earlier.end) == (clip.start, clip.end):
                clip = replace(clip, captions=earlier.captions + clip.captions)
            elif earlier:
                clip = replace(clip, id=f"{clip.id}~{number}")
            clips[reference_set, clip.id] = (
                clip if reference_set == clip.reference_set else replace(clip, reference_set=reference_set)
            )
    # Clips that start together stay in the order of their file, as MART's paragraphs have them.
    ordered = sorted(clips.values(), key=lambda c: (c.video, c.start or 0, _tie(format, c)))
    aliases = numbers | {number: name for name, number in numbers.items()}
    return Collection(ordered, problems + _shared_videos(ordered, aliases), aliases)


def count(clips: Sequence[Clip]) -> dict[str, Any]:
    """Videos, clips and captions, in all and by split. Later reference sets add captions only."""

    def totals(part: Sequence[Clip]) -> dict[str, int]:
        return {
            "videos": len({clip.video for clip in part}),
            "clips": sum(clip.reference_set == 1 for clip in part),
            "captions": sum(len(clip.captions) for clip in part),
        }

    parts = {split: [clip for clip in clips if clip.split == split] for split in SPLITS}
    return {**totals(clips), "splits": {split: totals(part) for split, part in parts.items() if part}}


def _tie(format: str, clip: Clip) -> float:
    """A table's rows have no order that counts."""
    return clip.end or 0 if format == "table" else 0


def _split_in_name(path: Path) -> str | None:
    words = re.findall("[a-z]+", path.name.lower())
    forms = {"train": ("train", "training"), "val": ("val", "validation"), "test": ("test", "testing")}
    named = [split for split, names in forms.items() if set(names) & set(words)]
    return named[0] if len(named) == 1 else None


def _mapped(path: Path, clips: list[Clip], numbers: Mapping[str, str], problems: list[str]) -> list[Clip]:
    """MSVD's corpus has more clips than the benchmark, and no splits."""
    if not numbers or any(clip.split for clip in clips):
        return clips
    problems += [
        f"{path}: {c.id}: not in the mapping, so it is left out" for c in clips if c.id not in numbers
    ]
    return [replace(clip, split=split_of(numbers[clip.id])) for clip in clips if clip.id in numbers]


def _shared_videos(clips: Iterable[Clip], aliases: Mapping[str, str]) -> list[str]:
    splits: dict[str, set[str]] = defaultdict(set)
    for clip in clips:
        splits[clip.video] |= {clip.split} if clip.split else set()
    if twice := next((video for video in splits if aliases.get(video) in splits), None):
        raise KgcapError(
            f"{twice} and {aliases[twice]} are one video. Give MSVD's corpus or its lists, not both."
        )
    return [
        f"{video} has clips in several splits ({', '.join(sorted(names))}), which flatters the scores"
        for video, names in splits.items()
        if len(names) > 1
    ]
