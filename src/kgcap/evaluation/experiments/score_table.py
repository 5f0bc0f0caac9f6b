"""The kind `scores`: each row's scores, paired tests between rows, and words by their frequency."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kgcap.evaluation.experiments.caveats import Caveats, comparable
from kgcap.evaluation.experiments.comparison import Line, Outcome, numbers, show, with_published
from kgcap.evaluation.experiments.measuring import Measured, measure_rows
from kgcap.evaluation.experiments.tables import Table
from kgcap.evaluation.experiments.tasks import ExperimentTask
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
from kgcap.store.sums import Sums

RARE = BANDS[:3]


def score_table(task: ExperimentTask, caveats: Caveats) -> Outcome:
    experiment = task.experiment
    measured = {(own.entry.name, own.entry.value): own for own in measure_rows(task)}
    lines = [
        Line(other.labels, other.dataset or experiment.dataset, other.published)
        for other in experiment.others
    ]
    for entry in task.entries:
        line = Line(entry.labels, entry.dataset, entry.published, entry)
        if own := measured.get((entry.name, entry.value)):
            ours = [estimate(own.scores, METRICS[metric]) for metric in experiment.metrics]
            same = own.whole and comparable(entry, len(own.scores[0].videos))
            line = replace(line, ours=ours, signature=own.record["signature"], comparable=same)
        lines.append(line)
    table, records = with_published(
        task, lines, {name: (LABELS[name], 1) for name in experiment.metrics}, caveats
    )
    outcome = Outcome([table], {"table": records, "tests": [], "words": []})
    if measured:
        table.notes += _method(list(measured.values()))
        if table.printed is not None:
            table.printed.append(_reading(list(measured.values())))
        tests, tested = _tests(task, measured)
        words, counted = _words([own for own in measured.values() if own.words])
        for name, more in ("tests", tested), ("words", counted):
            outcome.records[name] = [record | {"caveat": caveats.headline} for record in more]
        outcome.tables += [replace(more, headline=caveats.headline) for more in (tests, words) if more.groups]
    return outcome


def primary(metrics: Sequence[str]) -> str:
    return "cider" if "cider" in metrics else metrics[0]


def _reading(measured: Sequence[Measured]) -> str:
    seeds = max(len(own.scores) for own in measured)
    interval = f"In brackets, 95% intervals from {RESAMPLES:,} draws of the videos."
    if seeds > 1:
        return f"A trained row is the mean of {seeds} seeds ± their standard deviation. {interval}"
    return "Each run has one seed. " * any(own.entry.runs for own in measured) + interval


def _method(measured: Sequence[Measured]) -> list[str]:
    notes = [*(note for own in measured for note in own.record["notes"]), _reading(measured)]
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
            if other and other is not own and other.entry.data.dataset == own.entry.data.dataset:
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
        "under 0.05. No p is corrected for the number of tests. The last column is the smallest true "
        "difference that the tests would find four times in five."
    ]
    for own, other in _pairs(measured):
        found: dict[str, Comparison | None] = {
            name: compare(own.scores, other.scores, METRICS[name]) for name in metrics
        }
        same_words = own.words and other.words and own.entry.data.clips == other.entry.data.clips
        for band in BANDS if same_words else ():
            found[f"recall {band}"] = compare(own.words, other.words, Measure(band, ratio))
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
                | {"videos": test.videos, "verdict": test.verdict, "detectable": test.detectable}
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
                        "" if test.detectable is None else f"{test.detectable:.1f}",
                    ]
                )
        groups.append(group)
        if own.scores[0].videos != other.scores[0].videos:
            notes.append(
                f"{own.entry.title} and {other.entry.name} are compared on the videos that both have."
            )
    header = ["Row", "Against", "Measure", "Verdict", "Difference", "p, videos", "p, seeds", "Detectable"]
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
