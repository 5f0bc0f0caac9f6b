"""All the metrics of a set of items, as the record that is printed and stored."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple, TypeVar

import numpy as np

from kgcap.evaluation.scoring.levels import Items
from kgcap.metrics import bleu, cider, meteor, repetition, rouge
from kgcap.metrics.ngrams import Floats, count_ngrams
from kgcap.store.sums import Sums, by_video
from kgcap.utils.digests import digest

T = TypeVar("T")


class Scored(NamedTuple):
    record: dict[str, Any]
    sums: Sums
    each: dict[str, Floats]  # by metric, the score of each item alone


def score_levels(levels: Sequence[Items], with_meteor: bool = True) -> list[Scored]:
    """Score each level's items, with one start of Java for all of them."""

    def from_jar(jar: meteor.Meteor | None) -> Sequence[tuple[float, Floats] | None]:
        if jar is None:
            return [None] * len(levels)
        rows = [jar.statistics(items.candidates, items.references) for items in levels]
        return [(jar.aggregate(own), meteor.counts(own)) for own in rows]

    meteors, notes = with_jar(from_jar, with_meteor)
    return [_score(items, own, notes) for items, own in zip(levels, meteors, strict=True)]


def with_jar(work: Callable[[meteor.Meteor | None], T], wanted: bool) -> tuple[T, list[str]]:
    """Do the work with METEOR, or else without it and with a note that says why."""
    if not wanted:
        return work(None), ["METEOR is absent because it was turned off."]
    try:
        with meteor.running() as jar:
            return work(jar), []
    except meteor.MeteorUnavailableError as error:
        return work(None), [f"METEOR is absent. {error}"]


def coverage(total: int, missing: list[str]) -> dict[str, Any]:
    return {"scored": total - len(missing), "total": total, "missing": missing}


def sign(level: str, tokenizer: str, references: Sequence[list[Any]], total: int, missing: list[str]) -> str:
    """Scores can be compared if their signatures agree. The digest is of the references scored."""
    counts = sorted({len(group) for group in references})
    return (
        f"level:{level}|tok:{tokenizer}|refs:{'-'.join(map(str, dict.fromkeys([counts[0], counts[-1]])))}"
        f"@{digest(sorted(sorted(group) for group in references))[:6]}"
        f"|cover:{total - len(missing)}/{total}|kgcap:{version('kgcap')}"
    )


def _score(items: Items, from_jar: tuple[float, Floats] | None, meteor_notes: list[str]) -> Scored:
    corpus = count_ngrams(items.candidates, items.references)
    bleus, ciders = bleu.statistics(corpus), cider.statistics(corpus)
    rouges = rouge.statistics(items.candidates, items.references)
    repeats = repetition.statistics(list(items.sentences.values()))
    record = {
        **{f"bleu{order}": score for order, score in enumerate(bleu.aggregate(bleus), start=1)},
        "meteor": from_jar and from_jar[0],
        "rouge_l": rouge.aggregate(rouges),
        "cider": cider.aggregate(ciders),
        "rep4": repetition.aggregate(repeats),
        "level": items.level,
        "split": items.split,
        "coverage": coverage(items.total, items.missing),
        "signature": sign(items.level, items.tokenizer, items.references, items.total, items.missing),
        "notes": [*items.notes, *_warnings(items), *meteor_notes],
    }
    rows = {
        "bleu": (items.videos, bleus),
        "rouge_l": (items.videos, _counted(rouges)),
        "cider": (items.videos, _counted(ciders)),
        "rep4": (list(items.sentences), _counted(repeats)),
    } | ({"meteor": (items.videos, from_jar[1])} if from_jar else {})
    videos = sorted({*items.videos, *items.sentences})
    each = {f"bleu{order}": own for order, own in enumerate(bleu.from_sums(bleus.astype(float)).T, start=1)}
    each |= {"meteor": meteor.from_sums(from_jar[1])} if from_jar else {}
    each |= {"rouge_l": 100 * rouges, "cider": 100 * ciders}
    return Scored(record, Sums(videos, {name: by_video(videos, *own) for name, own in rows.items()}), each)


def _counted(scores: Floats) -> Floats:
    """A mean as a sum and a count."""
    return np.column_stack([scores, np.ones_like(scores)])


def _warnings(items: Items) -> list[str]:
    notes = []
    if len(items.ids) == 1:
        notes.append("CIDEr is 0 for a single item: it weighs words by how few items have them. Score more.")
    absent = set(items.missing)
    pairs = zip(items.ids, items.candidates, strict=True)
    if wordless := [name for name, tokens in pairs if not tokens and name not in absent]:
        notes.append(f"Predictions with no words once tokenized: {len(wordless)}, such as {wordless[0]!r}.")
    if blank := [name for name, group in zip(items.ids, items.references, strict=True) if not any(group)]:
        notes.append(
            f"References with no words once tokenized: {len(blank)}, such as {blank[0]!r}. "
            "There, a prediction without words gets a ROUGE-L of 100, and any other gets 0."
        )
    return notes
