"""The kind `scores`: each row's scores, paired tests between rows, and words by their frequency."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from kgcap.evaluation.experiments.caveats import Caveats
from kgcap.evaluation.experiments.comparison import Line, Outcome, numbers, show, with_published
from kgcap.evaluation.experiments.tables import Table
from kgcap.evaluation.experiments.tasks import Entry, ExperimentTask
from kgcap.evaluation.scoring.display import LABELS, format_p
from kgcap.evaluation.scoring.rare_words import BANDS
from kgcap.evaluation.scoring.resampling import (
    METRICS,
    RESAMPLES,
    Comparison,
    Measure,
    compare,
    estimate,
    ratio,
)
from kgcap.store.files import read_json
from kgcap.store.sums import Sums, read_sums

RARE = BANDS[1:3]


@dataclass(frozen=True)
class Measured:
    entry: Entry
    record: Mapping[str, Any]  # of the first seed
    scores: list[Sums]  # by seed
    words: list[Sums]


def score_table(task: ExperimentTask, caveats: Caveats) -> Outcome:
    experiment, measured = task.experiment, {}
    lines = [
        Line(other.labels, other.dataset or experiment.dataset, other.published)
        for other in experiment.others
    ]
    for entry in task.entries:
        if not entry.runs:
            lines.append(Line(entry.labels, entry.dataset, entry.published, entry))
            continue
        own = measured[entry.name, entry.value] = _measure(entry, experiment.level)
        ours = [estimate(own.scores, METRICS[metric]) for metric in experiment.metrics]
        lines.append(Line(entry.labels, entry.dataset, entry.published, entry, ours, own.record["signature"]))
    table, records = with_published(
        task, lines, {name: (LABELS[name], 1) for name in experiment.metrics}, caveats
    )
    outcome = Outcome([table], {"table": records, "tests": [], "words": []})
    if measured:
        table.notes += _method(list(measured.values()))
        (tests, tested), (words, counted) = _tests(task, measured), _words(list(measured.values()))
        for name, more in ("tests", tested), ("words", counted):
            outcome.records[name] = [record | {"caveat": caveats.headline} for record in more]
        outcome.tables += [replace(more, headline=caveats.headline) for more in (tests, words) if more.groups]
    return outcome


def primary(metrics: Sequence[str]) -> str:
    return "cider" if "cider" in metrics else metrics[0]


def _measure(entry: Entry, level: str) -> Measured:
    scores = read_json(entry.runs[0].folder / "scores.json", "scores")
    if level == "paragraph" and "paragraph_covered" in scores:
        level = "paragraph_covered"
    sums = ([read_sums(run.folder / "videos.h5", part) for run in entry.runs] for part in (level, "words"))
    return Measured(entry, scores.get(level, scores), *sums)


def _method(measured: Sequence[Measured]) -> list[str]:
    seeds = len(measured[0].scores)
    notes = [note for own in measured for note in own.record["notes"]]
    notes.append(
        (f"Ours is the mean of {seeds} seeds ± their standard deviation" if seeds > 1 else "Ours is one seed")
        + f", with a 95% interval from {RESAMPLES:,} draws of the videos."
    )
    signatures: dict[str, list[str]] = {}
    for own in measured:
        signatures.setdefault(own.record["signature"], []).append(own.entry.title)
    for signature, names in signatures.items():
        notes.append(f"Signature{' of {}'.format(', '.join(names)) * (len(signatures) > 1)}: {signature}")
    return list(dict.fromkeys(notes))


def _pairs(measured: Mapping[tuple[str, Any], Measured]) -> Iterator[tuple[Measured, Measured]]:
    for own in measured.values():
        for name in own.entry.against:
            other = measured.get((name, own.entry.value))
            if other and other is not own and other.entry.runs[0].clips == own.entry.runs[0].clips:
                yield own, other


def _tests(
    task: ExperimentTask, measured: Mapping[tuple[str, Any], Measured]
) -> tuple[Table, list[dict[str, Any]]]:
    metrics, groups, records = task.experiment.metrics, [], []
    headings = {primary(metrics): LABELS[primary(metrics)]} | {
        f"recall {band}": f"recall, {band}" for band in RARE
    }
    notes = [
        "The interval comes from drawing the same videos for both rows. The first p is a paired permutation "
        "test over videos, and the second a t-test over seeds. A row is higher or lower only if both are "
        "under 0.05. No p is corrected for the number of tests."
    ]
    for own, other in _pairs(measured):
        found: dict[str, Comparison | None] = {
            name: compare(own.scores, other.scores, METRICS[name]) for name in metrics
        }
        found |= {f"recall {band}": compare(own.words, other.words, Measure(band, ratio)) for band in BANDS}
        group: list[list[str]] = []
        for name, test in ((name, test) for name, test in found.items() if test):
            tested = {"p_videos": test.p_videos, "p_seeds": test.p_seeds}
            pair = {
                "row": own.entry.name,
                "against": other.entry.name,
                "value": own.entry.value,
                "metric": name,
            }
            records.append(
                pair
                | numbers(test.difference, "difference")
                | tested
                | {"videos": test.videos, "verdict": test.verdict}
            )
            if name in headings:
                front = ["", ""] if group else [own.entry.title, other.entry.name]
                group.append(
                    [
                        *front,
                        headings[name],
                        test.verdict,
                        show(test.difference, sign="+"),
                        *map(format_p, tested.values()),
                    ]
                )
        groups.append(group)
        if own.scores[0].videos != other.scores[0].videos:
            notes.append(
                f"{own.entry.title} and {other.entry.name} are compared on the videos that both have."
            )
    header = ["Row", "Against", "Measure", "Verdict", "Difference", "p, videos", "p, seeds"]
    return Table("Paired tests", header, groups, 4, notes=notes), records


def _words(measured: Sequence[Measured]) -> tuple[Table, list[dict[str, Any]]]:
    groups, records = [], []
    for own in measured:
        # Seeds are pooled, since one that writes no word of a band has no precision.
        pooled = {band: np.mean([seed.columns[band] for seed in own.words], axis=0) for band in BANDS}
        sums = [Sums(own.words[0].videos, pooled)]
        group: list[list[str]] = []
        for name, below in ("recall", 1), ("precision", 2):
            rates = {band: estimate(sums, Measure(band, partial(ratio, below=below))) for band in BANDS}
            group.append(["" if group else own.entry.title, name, *map(show, rates.values())])
            records += [
                {"row": own.entry.name, "value": own.entry.value, "measure": name, "times_in_training": band}
                | numbers(rate)
                | {"words": float(pooled[band][:, below].sum())}
                for band, rate in rates.items()
            ]
        counts = [f"{rows[:, 1].sum():,.0f}" for rows in pooled.values()]
        groups.append([*group, ["", "reference words", *counts]])
    note = (
        "Percentages of each clip's distinct words, with seeds pooled. Recall is of the words of the "
        "references, and precision of those written; it is empty where none was. Outside the vocabulary are "
        "the words that training lacks, or has fewer than words.min_count times for TextKG."
    )
    header = ["Row", "Measure", "Outside the vocabulary", *BANDS[1:]]
    return Table("Words by their count in the training captions", header, groups, 2, notes=[note]), records
