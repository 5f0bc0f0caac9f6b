"""The JSON of Whisper, whisper.cpp or Transformers, or a bare list of segments."""

from pathlib import Path
from typing import Any

import regex
from pydantic import AliasPath, ConfigDict, Field, TypeAdapter, ValidationError

from kgcap.data.datasets.sources import Shape, first_mismatch
from kgcap.data.importers.cues import Cue, well_timed
from kgcap.errors import KgcapError

SLOWEST = 20  # seconds for each character; times in milliseconds give over 50
_REST_OF_WORD = regex.compile(r"[\p{Ll}\d.,?!'%]")


class _Segment(Shape):
    start: float
    end: float
    text: str

    def cue(self) -> Cue:
        return Cue(self.start, self.end, self.text)


class _Chunk(Shape):
    timestamp: tuple[float, float | None]  # Transformers leaves the last one open
    text: str

    def cue(self) -> Cue:
        start, end = self.timestamp
        return Cue(start, start if end is None else end, self.text)


class _Lasting(Shape):
    start: float
    duration: float
    text: str

    def cue(self) -> Cue:
        return Cue(self.start, round(self.start + self.duration, 6), self.text)


class _CppSegment(Shape):
    model_config = ConfigDict(str_strip_whitespace=False)

    start: float = Field(validation_alias=AliasPath("offsets", "from"))
    end: float = Field(validation_alias=AliasPath("offsets", "to"))
    text: str

    def cue(self) -> Cue:
        return Cue(self.start / 1000, self.end / 1000, self.text)


_BY_KEY = {"segments": _Segment, "chunks": _Chunk, "transcription": _CppSegment}


def read_recognised(path: Path, text: str) -> list[Cue]:
    try:
        segments = _segments(TypeAdapter(Any).validate_json(text))
    except ValidationError as error:
        raise KgcapError(
            f"{path} is not Whisper's JSON {first_mismatch(error)}. Give what Whisper or whisper.cpp wrote, "
            "or a list of segments that each have `start`, `end` and `text`."
        ) from error
    cues = well_timed(path, [(f"segment {n}", segment.cue()) for n, segment in enumerate(segments, 1)])
    if segments and isinstance(segments[0], _CppSegment):
        cues = _whole_words(cues)
    said = [cue for cue in cues if cue.text.strip()]
    if sum(cue.end - cue.start for cue in said) > SLOWEST * sum(len(cue.text) for cue in said):
        raise KgcapError(
            f"{path} seems to count milliseconds, up to {said[-1].end:g}. Give times in seconds."
        )
    return cues


def _whole_words(cues: list[Cue]) -> list[Cue]:
    """With `--max-len`, whisper.cpp also cuts inside words. Only a new word begins with a space."""
    said = [cue for cue in cues if cue.text]
    if not (said and said[0].text.startswith(" ")):
        return cues
    words: list[list[Cue]] = []
    for cue in said:
        if words and cue.start <= words[-1][-1].end and _REST_OF_WORD.match(cue.text):
            words[-1].append(cue)
        else:
            words.append([cue])
    return [Cue(own[0].start, max(cue.end for cue in own), "".join(cue.text for cue in own)) for own in words]


def _segments(content: Any) -> list[Any]:
    shape: Any
    if isinstance(content, list):
        first = content[0] if content and isinstance(content[0], dict) else {}
        shapes = {"end": _Segment, "duration": _Lasting, "timestamp": _Chunk, "offsets": _CppSegment}
        shape = next((shapes[key] for key in shapes if key in first), _Segment)
        return TypeAdapter(list[shape]).validate_python(content)
    keys = content if isinstance(content, dict) else {}
    key = next((key for key in _BY_KEY if key in keys), "segments")
    shape = _BY_KEY[key]
    return TypeAdapter(dict[str, list[shape]]).validate_python({key: keys.get(key)})[key]
