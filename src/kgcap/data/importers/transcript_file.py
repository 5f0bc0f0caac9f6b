"""One video's transcript: subtitles, Whisper's JSON or plain text."""

import re
from pathlib import Path
from typing import IO

from pydantic import NonNegativeFloat, ValidationError

from kgcap.data.datasets.sources import Shape, first_mismatch
from kgcap.data.delimited import reading_text
from kgcap.data.importers.spoken_text import spoken_only
from kgcap.data.importers.subtitles import TIMING, read_subtitles
from kgcap.errors import KgcapError
from kgcap.store.transcripts import Segment

MAX_BYTES = 32 << 20


class _Said(Shape):
    start: NonNegativeFloat
    end: NonNegativeFloat
    text: str


class _Whisper(Shape):
    segments: list[_Said]


def read_transcript(path: Path, file: IO[bytes]) -> list[Segment]:
    """`path` gives the format and names the file in errors. Text without times starts and ends at 0."""
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise KgcapError(f"{path} holds over {MAX_BYTES >> 20} MB. Give one video's speech in each file.")
    with reading_text(path):
        text = data.decode("utf-8-sig")
    if "\0" in text:
        raise KgcapError(f"{path} is not UTF-8 text. Save it again as UTF-8.")
    if path.suffix.lower() == ".json":
        return spoken_only(_whisper(path, text))
    lines = re.split(r"\r{0,2}\n|\r", text)
    if path.suffix.lower() != ".txt" or any(TIMING.fullmatch(line.strip()) for line in lines):
        return spoken_only(read_subtitles(path, lines))
    return spoken_only(Segment(0.0, 0.0, line) for line in lines)


def _whisper(path: Path, text: str) -> list[Segment]:
    try:
        segments = _Whisper.model_validate_json(text).segments
    except ValidationError as error:
        raise KgcapError(
            f"{path} is not Whisper's JSON {first_mismatch(error)}. "
            "Give an object whose `segments` each have `start`, `end` and `text`."
        ) from error
    for index, said in enumerate(segments):
        if said.end < said.start:
            raise KgcapError(f"{path}: segments/{index} ends before it starts. Correct its times.")
    return [Segment(said.start, said.end, said.text) for said in segments]
