"""The items that get scored: clips at the micro level, whole videos at the paragraph level."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice, zip_longest

from kgcap.evaluation.scoring.matching import Matching
from kgcap.metrics.ptb import tokenize_all
from kgcap.store.clips import Clip

_WORD = re.compile("[A-Za-z]+")


@dataclass(frozen=True)
class Items:
    level: str
    split: str | None
    ids: list[str]
    videos: list[str]  # of each item
    candidates: list[list[str]]
    references: list[list[list[str]]]
    sentences: dict[str, list[str]]  # for Rep@4: the untokenized predictions of each video that has any
    missing: list[str]  # the clips or videos without a prediction
    total: int
    notes: list[str]


def micro_items(matching: Matching) -> Items:
    """Make an item of each predicted clip, with its captions from all reference files."""
    captions: dict[str, list[str]] = defaultdict(list)
    for clips in matching.references:
        for clip in clips:
            captions[clip.id] += clip.captions
    predicted = {match.clip.id: match.caption for match in matching.matches if match.clip}
    videos = {clip.id: clip.video for clips in matching.references for clip in clips}
    ids = [name for name in captions if name in predicted]
    tokens = iter(tokenize_all([caption for name in ids for caption in captions[name]]))
    return Items(
        level="micro",
        split=matching.split,
        ids=ids,
        videos=[videos[name] for name in ids],
        candidates=tokenize_all([predicted[name] for name in ids]),
        references=[list(islice(tokens, len(captions[name]))) for name in ids],
        sentences=_sentences(matching),
        missing=[name for name in captions if name not in predicted],
        total=len(captions),
        notes=[
            *matching.notes,
            *_accent_note(matching),
            *_gap_note(captions.keys() - predicted, "clips", "are left out"),
        ],
    )


def paragraph_items(matching: Matching) -> Items:
    """Make an item of each video of the references, as MART's evaluation does."""
    paragraphs: dict[str, list[list[str]]] = defaultdict(list)
    for clips in matching.references:
        for video, timeline in _timelines(clips).items():
            for captions in zip_longest(*(clip.captions for clip in timeline), fillvalue=""):
                paragraphs[video].append(paragraph_tokens(" ".join(captions)))
    sentences = _sentences(matching)
    missing = [video for video in paragraphs if video not in sentences]
    return Items(
        level="paragraph",
        split=matching.split,
        ids=list(paragraphs),
        videos=list(paragraphs),
        candidates=[paragraph_tokens(" ".join(sentences.get(video, ()))) for video in paragraphs],
        references=list(paragraphs.values()),
        sentences=sentences,
        missing=missing,
        total=len(paragraphs),
        notes=[
            *matching.notes,
            *_accent_note(matching),
            *_gap_note(set(missing), "videos", "count as empty text"),
        ],
    )


LEVELS: dict[str, Callable[[Matching], Items]] = {"micro": micro_items, "paragraph": paragraph_items}


def paragraph_tokens(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def _timelines(clips: list[Clip]) -> dict[str, list[Clip]]:
    videos: dict[str, list[Clip]] = defaultdict(list)
    for clip in clips:
        videos[clip.video].append(clip)
    return {video: sorted(own, key=lambda clip: clip.start or 0.0) for video, own in videos.items()}


def _sentences(matching: Matching) -> dict[str, list[str]]:
    videos: dict[str, list[str]] = defaultdict(list)
    for match in sorted(matching.matches, key=lambda match: match.order):
        videos[match.video].append(match.caption)
    return dict(sorted(videos.items()))


def _gap_note(missing: set[str], unit: str, fate: str) -> list[str]:
    if not missing:
        return []
    return [f"{unit.capitalize()} without a prediction {fate}: {len(missing)}, such as {min(missing)!r}."]


def _accent_note(matching: Matching) -> list[str]:
    """Warn of accents stored apart from their letters. Joining them would depart from coco-caption."""
    texts = [match.caption for match in matching.matches]
    texts += (caption for clips in matching.references for clip in clips for caption in clip.captions)
    odd = [text for text in texts if not unicodedata.is_normalized("NFC", text)]
    if not odd:
        return []
    return [
        f"Captions with decomposed accents: {len(odd)}, such as {odd[0]!r:.80}. Those words do not match "
        "their composed spelling; convert the files to Unicode NFC."
    ]
