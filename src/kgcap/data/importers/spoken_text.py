"""Leaving only the spoken words of a transcript's text."""

import html
import re
from collections.abc import Iterable
from unicodedata import normalize

from kgcap.store.transcripts import Segment

_BREAK = re.compile(r"<br\s*/?>|\\[Nh]")
_TAG = re.compile(r"</?[A-Za-z][^<>]*>|<\d[\d:.]*>|<\|[^<>]*\|>|\{\\[^{}]*\}|\{/?[BIUbiu]\}")
_READING = re.compile(r"<rt>[^<>]*")  # ruby text, which spells out the word before it
_ENTITY = re.compile(r"&#?\w{1,32};")  # html.unescape alone would also change "salt&notes"
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\u200b\u200e\u200f\u202a-\u202e\ufeff]")
_NOT_SPEECH = re.compile(r"\[[^\[\]]*\]:?|^\([^()]*\)$|>>+|[♩♪♫♬🎵🎶]|^-(?=\s|[^\W\d])")


def strip_markup(text: str) -> str:
    return " ".join(_TAG.sub("", _READING.sub("", _BREAK.sub(" ", text))).split())


def is_highlighted(text: str) -> bool:
    """Whether markup sets a part of the text off from the rest."""
    return sum(bool(part.strip()) for part in _TAG.split(text)) > 1


def spoken_only(segments: Iterable[Segment]) -> list[Segment]:
    """The segments that hold words, in order of time, without tags, sounds or marks of a new speaker."""
    kept = []
    for start, end, text in segments:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), strip_markup(text))
        text = " ".join(_NOT_SPEECH.sub(" ", _INVISIBLE.sub("", text).strip()).split())
        if any(character.isalnum() for character in text):
            kept.append(Segment(start, end, normalize("NFC", text)))
    return sorted(kept, key=lambda segment: segment.start)
