"""The items that get scored: clips at the micro level, whole videos at the paragraph level."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice, zip_longest

import regex

from kgcap.evaluation.scoring.matching import Matching
from kgcap.metrics.ptb import tokenize_all
from kgcap.store.clips import Clip
from kgcap.utils.scripts import is_not_latin, lacks_word_breaks, mostly, spaced

_WORD = re.compile("[A-Za-z]+")
_ANY_WORD = regex.compile(r"[\p{L}\p{M}]+")


@dataclass(frozen=True)
class Items:
    level: str
    tokenizer: str
    split: str | None
    ids: list[str]
    videos: list[str]  # of each item
    captions: list[str]  # as written, like the next
    reference_texts: list[list[str]]
    candidates: list[list[str]]
    references: list[list[list[str]]]
    sentences: dict[str, list[str]]  # for Rep@4: the untokenized predictions of each video that has any
    missing: list[str]  # the clips or videos without a prediction
    total: int
    notes: list[str]


def micro_items(matching: Matching, segmented: bool = False) -> Items:
    """Make an item of each predicted clip, with its captions from all reference files.

    In `segmented` text, spaces mark the words in every script.
    """
    captions: dict[str, list[str]] = defaultdict(list)
    for clips in matching.references:
        for clip in clips:
            captions[clip.id] += clip.captions
    predicted = {match.clip.id: match.caption for match in matching.matches if match.clip}
    videos = {clip.id: clip.video for clips in matching.references for clip in clips}
    ids = [name for name in captions if name in predicted]
    tokens = iter(tokenize_all([caption for name in ids for caption in captions[name]], segmented))
    by_character = _character_note(matching, segmented)
    return Items(
        level="micro",
        tokenizer="ptb+char" if by_character else "ptb",
        split=matching.split,
        ids=ids,
        videos=[videos[name] for name in ids],
        captions=[predicted[name] for name in ids],
        reference_texts=[captions[name] for name in ids],
        candidates=tokenize_all([predicted[name] for name in ids], segmented),
        references=[list(islice(tokens, len(captions[name]))) for name in ids],
        sentences=sentences_of(matching, segmented),
        missing=[name for name in captions if name not in predicted],
        total=len(captions),
        notes=[
            *matching.notes,
            *text_notes(matching, segmented),
            *gap_note(captions.keys() - predicted, "clips", "are left out"),
        ],
    )


def paragraph_items(matching: Matching, segmented: bool = False) -> Items:
    """Make an item of each video of the references, as MART's evaluation does."""
    paragraphs: dict[str, list[str]] = defaultdict(list)
    for clips in matching.references:
        for video, timeline in _timelines(clips).items():
            for captions in zip_longest(*(clip.captions for clip in timeline), fillvalue=""):
                paragraphs[video].append(" ".join(captions))
    sentences, written = sentences_of(matching, segmented), sentences_of(matching, segmented=True)
    missing = [video for video in paragraphs if video not in sentences]
    by_character = _character_note(matching, segmented)
    letters = "any-letters" if any(map(is_not_latin, texts_of(matching))) else "letters"
    return Items(
        level="paragraph",
        tokenizer=f"{letters}+char" if by_character else letters,
        split=matching.split,
        ids=list(paragraphs),
        videos=list(paragraphs),
        captions=[" ".join(written.get(video, ())) for video in paragraphs],
        reference_texts=list(paragraphs.values()),
        candidates=[paragraph_tokens(" ".join(sentences.get(video, ())), segmented) for video in paragraphs],
        references=[[paragraph_tokens(text, segmented) for text in own] for own in paragraphs.values()],
        sentences=sentences,
        missing=missing,
        total=len(paragraphs),
        notes=[
            *matching.notes,
            *text_notes(matching, segmented),
            *gap_note(set(missing), "videos", "count as empty text"),
        ],
    )


LEVELS: dict[str, Callable[[Matching, bool], Items]] = {"micro": micro_items, "paragraph": paragraph_items}


def paragraph_tokens(text: str, segmented: bool = False) -> list[str]:
    """MART keeps only a to z, which would leave nothing of another script."""
    if is_not_latin(text):
        return _ANY_WORD.findall((text if segmented else spaced(text)).lower())
    return [word.lower() for word in _WORD.findall(text)]


def _timelines(clips: list[Clip]) -> dict[str, list[Clip]]:
    videos: dict[str, list[Clip]] = defaultdict(list)
    for clip in clips:
        videos[clip.video].append(clip)
    return {video: sorted(own, key=lambda clip: clip.start or 0.0) for video, own in videos.items()}


def sentences_of(matching: Matching, segmented: bool) -> dict[str, list[str]]:
    videos: dict[str, list[str]] = defaultdict(list)
    for match in sorted(matching.matches, key=lambda match: match.order):
        videos[match.video].append(match.caption if segmented else spaced(match.caption))
    return dict(sorted(videos.items()))


def text_notes(matching: Matching, segmented: bool) -> list[str]:
    cutting = _space_note(matching) if segmented else _character_note(matching, segmented)
    return [*cutting, *_script_note(matching), *_accent_note(matching)]


def gap_note(missing: set[str], unit: str, fate: str) -> list[str]:
    if not missing:
        return []
    return [f"{unit.capitalize()} without a prediction {fate}: {len(missing)}, such as {min(missing)!r}."]


def _references(matching: Matching) -> list[str]:
    return [caption for clips in matching.references for clip in clips for caption in clip.captions]


def texts_of(matching: Matching) -> list[str]:
    return [*(match.caption for match in matching.matches), *_references(matching)]


def _character_note(matching: Matching, segmented: bool) -> list[str]:
    if segmented or not (odd := list(filter(lacks_word_breaks, texts_of(matching)))):
        return []
    return [
        f"Captions in a script without word breaks: {len(odd)}, such as {odd[0]!r:.80}. Each character is "
        "a word here, so scores on segmented words differ. `kgcap score --segmented` goes by your own spaces."
    ]


def _space_note(matching: Matching) -> list[str]:
    texts = {
        "predictions": [match.caption for match in matching.matches],
        "references": _references(matching),
    }
    return [
        f"Most {name} have no spaces, so each is one word and the scores say nothing. Leave out --segmented."
        for name, own in texts.items()
        if mostly(lambda text: lacks_word_breaks(text) and len(text.split()) == 1, own)
    ]


def _script_note(matching: Matching) -> list[str]:
    predicted = mostly(is_not_latin, [match.caption for match in matching.matches])
    wanted = mostly(is_not_latin, _references(matching))
    if predicted == wanted:
        return ["The captions are not in Latin script, and METEOR is set for English."] * wanted
    latin, other = ("references", "predictions") if predicted else ("predictions", "references")
    return [
        f"The {latin} are in Latin script and the {other} are not, so the scores say nothing. "
        "Give references in the predictions' language."
    ]


def _accent_note(matching: Matching) -> list[str]:
    """Warn of accents stored apart from their letters. Joining them would depart from coco-caption."""
    odd = [text for text in texts_of(matching) if not unicodedata.is_normalized("NFC", text)]
    if not odd:
        return []
    return [
        f"Captions with decomposed accents: {len(odd)}, such as {odd[0]!r:.80}. Those words do not match "
        "their composed spelling; convert the files to Unicode NFC."
    ]
