"""From the files that a user names to the scores of each system."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from kgcap.data.datasets.sources import load_json
from kgcap.errors import KgcapError
from kgcap.evaluation.scoring.levels import LEVELS
from kgcap.evaluation.scoring.matching import Matching, covered, match_predictions
from kgcap.evaluation.scoring.predictions import Prediction, parse_predictions, silent_videos
from kgcap.evaluation.scoring.reference_files import file_notes, read_given
from kgcap.evaluation.scoring.references import InMemory, ReferenceSet
from kgcap.evaluation.scoring.scores import Scored, score_levels
from kgcap.evaluation.scoring.spelling import respelt


@dataclass(frozen=True)
class Options:
    level: str
    split: str | None
    format: str | None
    covered: bool
    ignore_unknown: bool
    segmented: bool
    meteor: bool

    def __post_init__(self) -> None:
        if self.level not in (levels := [*LEVELS, "dense"]):
            raise KgcapError(f"{self.level!r} is not a level. Choose from {', '.join(levels)}.")


class Texts(NamedTuple):
    """Of one clip, or of one video above the micro level."""

    id: str
    video: str
    caption: str
    references: list[str]


def score_system(predictions: Any, references: Any, options: Options) -> dict[str, Any]:
    given = source(predictions, "the mapping of predictions")
    sets, matchings = match_systems([given], sources(references, "references"), options)
    if options.level == "paragraph" and (fewer := covered(matchings))[0] is not matchings[0]:
        matchings += fewer
    record, *others = (scored.record for scored, _ in score_matchings(matchings, options))
    record["notes"] += file_notes(sets, matchings[0])
    return record | ({"paragraph_covered": others[0]} if others else {})


def source(given: Any, name: str) -> Path | InMemory:
    if isinstance(given, str | os.PathLike):
        return Path(given)
    if isinstance(given, Mapping):  # JSON's keys are text, and COCO's ids are often numbers
        return InMemory(name, {str(key): value for key, value in given.items()})
    return InMemory(name, given)


def sources(given: Any, kind: str) -> list[Path | InMemory]:
    """Of one file or several."""
    listed = [given] if isinstance(given, str | os.PathLike | Mapping) else list(given)
    if not listed:
        raise KgcapError(f"No {kind} were given. Name at least one file.")
    numbers = [f" {number}" * (len(listed) > 1) for number in range(1, len(listed) + 1)]
    return [source(own, f"the mapping of {kind}{at}") for own, at in zip(listed, numbers, strict=True)]


def match_systems(
    systems: Sequence[Path | InMemory], references: Sequence[Path | InMemory], options: Options
) -> tuple[list[ReferenceSet], list[Matching]]:
    read = [(own, load_json(own)) if isinstance(own, Path) else (own.path, own.json) for own in systems]
    predicted = [parse_predictions(*own) for own in read]
    sets, matchings = read_given(references, options.level, options.format, predicted[0]), []
    for (path, content), predictions in zip(read, predicted, strict=True):
        matching = match_predictions(
            path, predictions, sets, options.level, options.split, options.ignore_unknown
        )
        if options.level == "dense":
            _check_times(path, matching, sets)
            silent = respelt([Prediction("", video=video) for video in silent_videos(content)], sets)
            matching = replace(matching, silent=frozenset(own.video or "" for own in silent))
        matchings.append(matching)
    matchings = _on_the_same_items([path for path, _ in read], matchings, options)
    return sets, matchings


def score_matchings(matchings: Sequence[Matching], options: Options) -> list[tuple[Scored, list[Texts]]]:
    """With the texts of the items, in the order of their scores."""
    if options.level != "dense":
        levels = [LEVELS[options.level](matching, options.segmented) for matching in matchings]
        texts = [[*map(Texts, own.ids, own.videos, own.captions, own.reference_texts)] for own in levels]
        return list(zip(score_levels(levels, options.meteor), texts, strict=True))
    from kgcap.evaluation.scoring.dense import score_dense, story, timelines

    timed = [timelines(matching, options.segmented) for matching in matchings]
    texts = [
        [
            Texts(video, video, story(own.predicted.get(video, [])), [story(file) for file in files if file])
            for video, files in own.annotated.items()
        ]
        for own in timed
    ]
    return list(zip(score_dense(timed, options.meteor), texts, strict=True))


def _on_the_same_items(paths: Sequence[Path], matchings: list[Matching], options: Options) -> list[Matching]:
    """CIDEr weighs words by the set that is scored, and a paired test needs pairs."""
    micro = options.level == "micro"
    names = [
        {match.clip.id if micro and match.clip else match.video for match in own.matches} for own in matchings
    ]
    if not (shared := set.intersection(*names)):
        raise KgcapError(
            f"No {'clip' if micro else 'video'} has a prediction in all of {', '.join(map(str, paths))}. "
            "Compare systems that captioned the same ones."
        )
    if options.covered and not micro:
        return covered(matchings)
    if not micro:
        for path, own in zip(paths, matchings, strict=True):
            if own.references != matchings[0].references:
                raise KgcapError(
                    f"{paths[0]} and {path} caption different splits or files of the references. "
                    "Name one with --split, give only the references that both captioned, or add --covered."
                )
        return matchings
    note = f"Only the {len(shared):,} clips that every system captioned are scored."
    return [
        replace(
            own,
            matches=[match for match in own.matches if match.clip and match.clip.id in shared],
            notes=own.notes + [f"{note} {path} has {len(ids) - len(shared):,} more."] * (ids != shared),
        )
        for path, own, ids in zip(paths, matchings, names, strict=True)
    ]


def _check_times(path: Path, matching: Matching, sets: Sequence[ReferenceSet]) -> None:
    for own, clips in zip(sets, matching.references, strict=True):
        if untimed := next((clip for clip in clips if clip.end is None), None):
            raise KgcapError(
                f"{own.path} gives no start and end for {untimed.id!r:.80}, and the dense level needs them. "
                "Give references with times, or choose another level."
            )
    if match := next((match for match in matching.matches if None in match.span), None):
        raise KgcapError(
            f"{path}: a sentence of {match.video!r:.80} has no start and end, and the dense level needs "
            'them. Give each a "timestamp": [START, END] in seconds, or use --level paragraph.'
        )
