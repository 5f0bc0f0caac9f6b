"""What both Whisper back ends share: the names of models, their languages, and what is believed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import whisper

from kgcap.config import checkpoints
from kgcap.config.schema import Speech
from kgcap.errors import KgcapError
from kgcap.store.transcripts import Segment

# Whisper's own marks of a failed decoding. It retries these, but keeps the last try however bad it is.
LOWEST_LOG_PROBABILITY = -1.0
HIGHEST_COMPRESSION = 2.4
# Whisper ignores this one when it is sure of its words, as it is of the "Thank you" that it hears in music.
HIGHEST_NO_SPEECH = 0.6


def repository(model: str) -> str:
    """The hub repository of a size such as small or turbo. Any other name is a repository already."""
    return checkpoints.whisper(model).repository


def check_language(settings: Speech, known: Sequence[str] | None = None) -> None:
    """`known` has those of a loaded model. An English-only one would take any language for English."""
    if settings.language not in whisper.tokenizer.LANGUAGES:
        raise KgcapError(
            f"Whisper has no language {settings.language!r}. Set `speech.language` to a code such as en."
        )
    if known is not None and settings.language not in known:
        raise KgcapError(
            f"The Whisper model {settings.weights or settings.model} does not know the language "
            f"{settings.language!r}. Change `speech.language`, or use a model that does, such as large-v3."
        )


def failed(segment: Mapping[str, Any]) -> bool:
    return (
        segment["avg_logprob"] < LOWEST_LOG_PROBABILITY or segment["compression_ratio"] > HIGHEST_COMPRESSION
    )


def believed(heard: Iterable[Mapping[str, Any]], seconds: float) -> list[Segment]:
    """The segments that lie inside the sound, hold a word and bear no mark of failure."""
    return [
        Segment(segment["start"], min(segment["end"], seconds), segment["text"].strip())
        for segment in heard
        if segment["start"] < seconds
        and not failed(segment)
        and segment["no_speech_prob"] <= HIGHEST_NO_SPEECH
        and any(character.isalnum() for character in segment["text"])
    ]
