"""The counts behind a row's scores: from its runs' files, or by scoring the predictions that it names."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from kgcap.errors import KgcapError
from kgcap.evaluation.experiments.tasks import Entry, ExperimentTask, GivenPredictions
from kgcap.evaluation.scoring.matching import Matching, covered
from kgcap.evaluation.scoring.rare_words import training_counts, word_sums
from kgcap.evaluation.systems.scoring import Options, match_systems, score_matchings
from kgcap.store.files import read_json
from kgcap.store.sums import Sums, joined, read_sums


@dataclass(frozen=True)
class Measured:
    entry: Entry
    record: Mapping[str, Any]  # of the first seed
    scores: list[Sums]  # by seed
    words: list[Sums]  # empty for sentences that are not those of the clips
    whole: bool  # whether everything in its split has a prediction


def measure_rows(task: ExperimentTask) -> list[Measured]:
    level, folds = task.experiment.level, task.experiment.folds or 1
    options = Options(level, None, None, False, True, False, meteor="meteor" in task.experiment.metrics)
    given = _score_given([entry for entry in task.entries if entry.given], options)
    return [
        replace(given[entry.given], entry=entry) if entry.given else _read_runs(entry, level, folds)
        for entry in task.scored
    ]


def _read_runs(entry: Entry, level: str, folds: int) -> Measured:
    """A seed's folds are joined."""
    scores = [read_json(run.folder / "scores.json", "scores") for run in entry.runs]
    levels = [f"{level}_covered" if f"{level}_covered" in own else level for own in scores]
    sums, words = (
        [read_sums(run.folder / "videos.h5", part) for run, part in zip(entry.runs, parts, strict=True)]
        for parts in (levels, ["words"] * len(levels))
    )
    sums, words = (
        [joined(own[at : at + folds]) for at in range(0, len(own), folds)] for own in (sums, words)
    )
    record = scores[0].get(levels[0], scores[0])
    if folds > 1:  # any other note counts one fold's clips
        records = [own.get(name, own) for own, name in zip(scores, levels, strict=True)]
        shared = [note for note in record["notes"] if all(note in own["notes"] for own in records)]
        record = record | {"notes": shared}
    return Measured(entry, record, sums, words, folds == 1 and not scores[0]["coverage"]["missing"])


def _score_given(entries: Sequence[Entry], options: Options) -> dict[GivenPredictions, Measured]:
    """Each file once, however many values a sweep has, and with one start of Java."""
    files = {entry.given: entry for entry in entries if entry.given}
    if not files:
        return {}
    matchings = [_match(given, options) for given in files]
    kept = [covered([own])[0] if options.level == "paragraph" else own for own in matchings]
    measured = {}
    for at, ((given, entry), (scored, _)) in enumerate(
        zip(files.items(), score_matchings(kept, options), strict=True)
    ):
        notes = [
            f"{entry.name}: {note}"
            for note in scored.record["notes"]
            if options.meteor or "METEOR" not in note
        ]
        whole = kept[at] is matchings[at] and not scored.record["coverage"]["missing"]
        words = _words(given, matchings[at], options)
        measured[given] = Measured(entry, scored.record | {"notes": notes}, [scored.sums], words, whole)
    return measured


def _match(given: GivenPredictions, options: Options) -> Matching:
    return match_systems([given.path], [given.clips], replace(options, split=given.split))[1][0]


def _words(given: GivenPredictions, matching: Matching, options: Options) -> list[Sums]:
    with suppress(KgcapError):  # no sentence is that of a clip
        sets, (by_clip,) = match_systems(
            [given.path], [given.clips], replace(options, level="micro", split=given.split)
        )
        if len(by_clip.matches) == len(matching.matches):
            captions = {match.clip.id: match.caption for match in by_clip.matches if match.clip}
            return [word_sums(sets[0].clips, captions, training_counts(sets[0].clips, [], given.min_count))]
    return []
