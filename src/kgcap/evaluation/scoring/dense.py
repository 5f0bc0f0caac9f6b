"""The dense level: captions with times of their own, by the ActivityNet challenge's scores and by SODA."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kgcap.evaluation.scoring.levels import gap_note, sentences_of, text_notes, texts_of
from kgcap.evaluation.scoring.matching import Matching
from kgcap.evaluation.scoring.resampling import Measure, ratio
from kgcap.evaluation.scoring.scores import Scored, coverage, sign, with_jar
from kgcap.metrics import bleu, cider, events, meteor, repetition, rouge
from kgcap.metrics.ngrams import Floats, count_ngrams
from kgcap.metrics.ptb import tokenize_all
from kgcap.store.sums import Sums
from kgcap.utils.scripts import is_not_latin, lacks_word_breaks

MOST_EVENTS = 1000  # of a video; the challenge ignores the rest
NO_MATCH = ["qzxjvkwqzxjvkw"]  # the challenge gives a random word to a sentence that overlaps no reference
MATCHED = ("bleu1", "bleu2", "bleu3", "bleu4", "meteor", "rouge_l", "cider", "precision", "recall")

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


class Event(NamedTuple):
    start: float
    end: float
    text: str
    tokens: list[str]


@dataclass(frozen=True)
class Timelines:
    """By video. A video that the file lists without a sentence has an empty list."""

    predicted: dict[str, list[Event]]
    annotated: dict[str, list[list[Event]]]  # for each file of references
    sentences: dict[str, list[str]]
    tokenizer: str
    split: str | None
    notes: list[str]


def _f1(sums: Floats) -> Floats:
    """Of the mean precision and the mean recall."""
    precision, recall, videos = np.moveaxis(sums, -1, 0)
    return 200 * precision * recall / (np.maximum(precision + recall, 1e-12) * videos)


def _mean_of_files(sums: Floats) -> Floats:
    return ratio(sums.reshape(*sums.shape[:-1], -1, 2)).mean(axis=-1)


MEASURES = {
    **{name: Measure(name, ratio) for name in (*MATCHED, "rep4", "soda_c")},
    "f1": Measure("f1", _f1),
    "soda_c_by_file": Measure("soda_c_by_file", _mean_of_files),
}


def timelines(matching: Matching, segmented: bool = False) -> Timelines:
    """Of a matching whose predictions and references all have times."""
    latin = not any(map(is_not_latin, texts := texts_of(matching)))

    def by_video(spans: Sequence[tuple[str, Any, Any, str]]) -> dict[str, list[Event]]:
        tokens = tokenize_all([_ascii_if_latin(text) for *_, text in spans], segmented)
        videos = defaultdict(list)
        for (video, start, end, text), words in zip(spans, tokens, strict=True):
            videos[video].append(Event(start, end, text, words))
        return videos

    files = [
        by_video([(clip.video, clip.start or 0.0, clip.end, text) for clip in own for text in clip.captions])
        for own in matching.references
        if own
    ]
    videos = sorted({video for file in files for video in file})
    predicted = by_video([(match.video, *match.span, match.caption) for match in matching.matches])
    notes = [*matching.notes, *text_notes(matching, segmented)]
    if crowded := [video for video, own in predicted.items() if len(own) > MOST_EVENTS]:
        notes.append(f"Only a video's first {MOST_EVENTS:,} sentences count, as in {crowded[0]!r}.")
    if empty := [video for video, own in predicted.items() for event in own if event.end <= event.start]:
        notes.append(f"Predicted spans that are empty or reversed: {len(empty)}, such as in {empty[0]!r}.")
    silent = matching.silent & {*videos}
    notes += gap_note({*videos} - predicted.keys(), "videos", "count as 0")
    if unlisted := len({*videos} - predicted.keys() - silent):
        notes.append(
            f"SODA leaves out the {unlisted} of those that the file does not list, as its authors do."
        )
    by_character = not segmented and any(map(lacks_word_breaks, texts))
    return Timelines(
        {video: predicted[video][:MOST_EVENTS] for video in sorted({*predicted, *silent})},
        {video: [file.get(video, []) for file in files] for video in videos},
        sentences_of(matching, segmented),
        "ptb+ascii" if latin else "ptb+char" if by_character else "ptb",
        matching.split,
        notes,
    )


def score_dense(systems: Sequence[Timelines], with_meteor: bool = True) -> list[Scored]:
    """With one start of Java for all of them."""
    scored, notes = with_jar(lambda jar: [_score(own, jar) for own in systems], with_meteor)
    for own in scored:
        own.record["notes"] += [*notes, *["SODA is absent because it needs METEOR."] * bool(notes)]
    return scored


def _ascii_if_latin(text: str) -> str:
    """The authors' scripts keep only ASCII, which would leave nothing of another script."""
    return text if is_not_latin(text) else _NOT_ASCII.sub(" ", text)


def _score(own: Timelines, jar: meteor.Meteor | None) -> Scored:
    videos, files = list(own.annotated), len(next(iter(own.annotated.values())))
    matched = np.zeros((len(videos), len(events.THRESHOLDS), len(MATCHED)))
    stories, repeats = np.zeros((len(videos), 1 + files, 2)), np.zeros((len(videos), 2))
    for at, (video, annotated) in enumerate(own.annotated.items()):
        if video in own.predicted:
            stories[at, :, 1] = [True, *map(bool, annotated)]
        if predicted := own.predicted.get(video):
            matched[at] = _challenge(predicted, annotated, jar)
            repeats[at] = repetition.statistics([own.sentences[video]])[0], 1
            if jar:
                merged = [event for file in annotated for event in file]
                stories[at, :, 0] = [_soda(predicted, file, jar) for file in (merged, *annotated)]

    means, ones = dict(zip(MATCHED, matched.mean(axis=1).T, strict=True)), np.ones(len(videos))
    columns = {name: np.column_stack([mean, ones]) for name, mean in means.items() if jar or name != "meteor"}
    columns |= {"f1": np.column_stack([means["precision"], means["recall"], ones]), "rep4": repeats}
    if jar:
        columns["soda_c"] = stories[:, 0]
        if files > 1:
            columns["soda_c_by_file"] = stories[:, 1:].reshape(len(videos), -1)
    measures = {name: measure for name, measure in MEASURES.items() if measure.column in columns}
    missing = [video for video in videos if not own.predicted.get(video)]
    references = [
        [repr([(event.start, event.end, event.tokens) for event in file]) for file in annotated if file]
        for annotated in own.annotated.values()
    ]
    record = {
        "meteor": None,
        "soda_c": None,
        **{name: float(measure.from_sums(columns[name].sum(axis=0))) for name, measure in measures.items()},
        "tiou": {
            str(threshold): {
                name: 100 * float(mean) if name in columns else None
                for name, mean in zip(MATCHED, row, strict=True)
            }
            for threshold, row in zip(events.THRESHOLDS, matched.mean(axis=0), strict=True)
        },
        "level": "dense",
        "split": own.split,
        "coverage": coverage(len(videos), missing),
        "signature": sign("dense", own.tokenizer, references, len(videos), missing),
        "notes": list(own.notes),
    }
    each = {name: measure.from_sums(columns[name]) for name, measure in measures.items()}
    return Scored(record, Sums(videos, columns), each)


def _challenge(
    predicted: Sequence[Event], files: Sequence[Sequence[Event]], jar: meteor.Meteor | None
) -> list[list[float]]:
    """A video's scores at each threshold. Its pairs of sentences that overlap enough are a corpus."""
    annotated = [event for file in files for event in file]
    by_file = [events.overlaps(_spans(predicted), _spans(file)) for file in files if file]
    tiou, rows = np.hstack(by_file), []
    for threshold in events.THRESHOLDS:
        pairs = [
            (event.tokens, [tokens])
            for event, row in zip(predicted, tiou >= threshold, strict=True)
            for tokens in [annotated[at].tokens for at in np.flatnonzero(row)] or [NO_MATCH]
        ]
        candidates, references = zip(*pairs, strict=True)
        corpus = count_ngrams(candidates, references)
        counts = meteor.counts(jar.statistics(candidates, references)).sum(axis=0) if jar else None
        rows.append(
            [
                *bleu.from_sums(bleu.statistics(corpus).sum(axis=0)) / 100,
                0 if counts is None else float(meteor.from_sums(counts)) / 100,
                rouge.statistics(candidates, references).mean(),
                cider.statistics(corpus).mean(),
                *np.max([events.detection(own, threshold) for own in by_file], axis=0),
            ]
        )
    return rows


def _soda(predicted: Sequence[Event], annotated: Sequence[Event], jar: meteor.Meteor) -> float:
    predicted, annotated = (sorted(own, key=lambda event: event.start) for own in (predicted, annotated))
    gains = events.overlaps(_spans(predicted), _spans(annotated))
    if pairs := np.argwhere(gains).tolist():
        # As in the authors' script, METEOR takes the prediction for the reference.
        rows = jar.statistics(
            [annotated[b].tokens for _, b in pairs], [[predicted[a].tokens] for a, _ in pairs]
        )
        gains[gains > 0] *= meteor.from_sums(meteor.counts(rows)) / 100
    return events.soda(gains)


def _spans(own: Sequence[Event]) -> Floats:
    return np.array([event[:2] for event in own], float).reshape(-1, 2)


def story(own: Sequence[Event]) -> str:
    """For people to read."""
    return " ".join(f"[{event.start:g}-{event.end:g} s] {event.text.strip()}" for event in sorted(own))
