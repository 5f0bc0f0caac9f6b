"""Several systems on the same references: scores with intervals, and paired tests against the first."""

import math
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from kgcap.data.words import split_words
from kgcap.errors import KgcapError
from kgcap.evaluation.scoring import dense
from kgcap.evaluation.scoring.permutation import holm
from kgcap.evaluation.scoring.rare_words import BANDS, text_sums, word_record
from kgcap.evaluation.scoring.reference_files import file_notes
from kgcap.evaluation.scoring.references import ReferenceSet, read_references
from kgcap.evaluation.scoring.resampling import ALPHA, METRICS, Measure, compare, estimate, ratio
from kgcap.evaluation.systems.result import RARE, SystemComparison
from kgcap.evaluation.systems.scoring import Options, Texts, match_systems, score_matchings, source, sources
from kgcap.store.sums import Sums

USUAL = ("bleu4", "meteor", "rouge_l", "cider", RARE)
USUAL_DENSE = ("bleu4", "meteor", "cider", "soda_c", "soda_c_by_file", "f1")
MOST_SYSTEMS = 100


def compare_systems(
    systems: Any, references: Any, training: Any, metrics: Sequence[str] | None, options: Options
) -> SystemComparison:
    measures = {**(dense.MEASURES if options.level == "dense" else METRICS), RARE: Measure(BANDS[1], ratio)}
    metrics = list(dict.fromkeys([metrics] if isinstance(metrics, str) else metrics or ()))
    if unknown := [name for name in metrics if name not in measures]:
        raise KgcapError(
            f"{unknown[0]!r} is not a metric of the {options.level} level. Choose from {', '.join(measures)}."
        )
    named = _named(systems)
    given = [source(own, f"the system {name}") for name, own in named.items()]
    sets, matchings = match_systems(given, sources(references, "references"), options)
    counts, counted_in = _training_counts(sets, training, options)
    scored = dict(zip(named, score_matchings(matchings, options), strict=True))
    items = next(iter(scored.values()))[1]
    if not counts:
        counts = _count([text for item in items for text in item.references], options)

    records, sums, clips, notes = [], {}, [], {}
    for (name, (own, texts)), matching in zip(scored.items(), matchings, strict=True):
        words = text_sums([text[1:] for text in texts], counts, options.segmented)
        sums[name] = Sums(own.sums.videos, own.sums.columns | words.columns)
        records.append(_record(name, own.record, words, sums[name], measures))
        clips += _clips(name, texts, own.each)
        notes[name] = own.record["notes"] + file_notes(sets, matching)
    shown = [
        name
        for name in metrics or (USUAL_DENSE if options.level == "dense" else USUAL)
        if metrics or records[0].get(name) is not None
    ]
    return SystemComparison(
        level=options.level,
        metrics=shown,
        systems=records,
        tests=_tests(sums, {name: measures[name] for name in shown}),
        clips=clips,
        references={item.id: item.references for item in items},
        words_counted_in=counted_in,
        notes=_merged(notes),
    )


def file_names(paths: Sequence[Path]) -> list[str]:
    """The shortest kind of name that tells the files apart. A run's predictions take the run's name."""
    short = [path.absolute().parent.name if path.stem == "predictions" else path.stem for path in paths]
    for names in short, [f"{path.absolute().parent.name}/{path.name}" for path in paths], [*map(str, paths)]:
        if len(set(names)) == len(set(paths)):
            break
    return [
        f"{name} ({count})" if (count := names[:at].count(name) + 1) > 1 else name
        for at, name in enumerate(names)
    ]


def _named(systems: Any) -> dict[str, Any]:
    listed = [systems] if isinstance(systems, str | os.PathLike) else list(systems)
    if not 0 < len(listed) <= MOST_SYSTEMS:
        raise KgcapError(f"{len(listed)} systems were given. Give from 1 to {MOST_SYSTEMS}.")
    if isinstance(systems, Mapping):
        return {str(name): own for name, own in systems.items()}
    paths = [
        Path(own if isinstance(own, str | os.PathLike) else f"system {at}")
        for at, own in enumerate(listed, 1)
    ]
    return dict(zip(file_names(paths), listed, strict=True))


def _training_counts(
    sets: Sequence[ReferenceSet], training: Any, options: Options
) -> tuple[Counter[str], str]:
    """Empty if no training captions are at hand."""
    splits: tuple[str | None, ...] = ("train", "holdout")
    if training is not None:
        files = sources(training, "training captions")
        sets, splits = [own for file in files for own in read_references(file, "micro")], (*splits, None)
    texts = [text for own in sets for clip in own.clips if clip.split in splits for text in clip.captions]
    if training is not None and not texts:
        raise KgcapError(f"{sets[0].path} has no captions of the split train. Give the training annotations.")
    return _count(texts, options), "the training captions" if texts else "the references"


def _count(texts: Sequence[str], options: Options) -> Counter[str]:
    return Counter(word for text in texts for word in split_words(text, options.segmented))


def _record(
    name: str, record: Mapping[str, Any], words: Sums, sums: Sums, measures: Mapping[str, Measure]
) -> dict[str, Any]:
    estimates = {metric: estimate([sums], measure) for metric, measure in measures.items()}
    bands = word_record(words)
    return {
        "name": name,
        **record,
        RARE: bands[BANDS[1]]["recall"],
        "intervals": {metric: [own.low, own.high] for metric, own in estimates.items() if own},
        "words": bands,
    }


def _clips(name: str, texts: Sequence[Texts], scores: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {"system": name, "id": item.id, "video": item.video, "caption": item.caption}
        | {metric: None if math.isnan(own[at]) else float(own[at]) for metric, own in scores.items()}
        for at, item in enumerate(texts)
    ]


def _tests(sums: Mapping[str, Sums], measures: Mapping[str, Measure]) -> list[dict[str, Any]]:
    (first, baseline), *others = sums.items()
    tests: list[dict[str, Any]] = [
        {
            "system": name,
            "against": first,
            "metric": metric,
            "difference": test.difference.mean,
            "low": test.difference.low,
            "high": test.difference.high,
            "p": 1.0 if test.p_videos is None else test.p_videos,  # one video, whose swap changes nothing
            "videos": test.videos,
        }
        for name, own in others
        for metric, measure in measures.items()
        if (test := compare([own], [baseline], measure))
    ]
    for own, p in zip(tests, holm([own["p"] for own in tests]), strict=True):
        direction = "higher" if own["difference"] > 0 else "lower"
        own |= {"p_holm": p, "verdict": direction if p < ALPHA else "no clear effect"}
    return tests


def _merged(notes: Mapping[str, Sequence[str]]) -> list[str]:
    """A note that is not true of every system says which it is about."""
    about: dict[str, list[str]] = {}
    for name, own in notes.items():
        for note in dict.fromkeys(own):
            about.setdefault(note, []).append(name)
    return [note if len(own) == len(notes) else f"{', '.join(own)}: {note}" for note, own in about.items()]
