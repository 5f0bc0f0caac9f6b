"""One video's transcript: subtitles, a recogniser's JSON or plain text."""

import json
import re
from pathlib import Path
from typing import IO

from kgcap.data.delimited import reading_text
from kgcap.data.importers.recognised import read_recognised
from kgcap.data.importers.repeats import said_once
from kgcap.data.importers.spoken_text import spoken_only
from kgcap.data.importers.subtitles import TIMING, read_subtitles
from kgcap.errors import KgcapError
from kgcap.store.transcripts import Segment

MAX_BYTES = 32 << 20


def read_transcript(path: Path, file: IO[bytes]) -> list[Segment]:
    """`path` gives the format and names the file in errors. Text without times starts and ends at 0."""
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise KgcapError(f"{path} holds over {MAX_BYTES >> 20} MB. Give one video's speech in each file.")
    text = data.decode(encoding := json.detect_encoding(data), "replace")  # UTF-8, UTF-16 or UTF-32
    if "\0" in text:
        raise KgcapError(f"{path} is not UTF-8 text. Save it again as UTF-8.")
    cues = read_recognised(path, text) if path.suffix.lower() == ".json" else None
    # whisper.cpp also lists its tokens, which can each hold a part of a character.
    if cues is None or any("\N{REPLACEMENT CHARACTER}" in cue.text for cue in cues):
        with reading_text(path):
            data.decode(encoding)
    if cues is not None:
        return spoken_only(said_once(cues))
    lines = [" ".join(line.lstrip("\ufeff").split()) for line in re.split(r"\r{0,2}\n|\r", text)]
    if path.suffix.lower() != ".txt" or any(map(TIMING.match, lines)):
        return spoken_only(said_once(read_subtitles(path, "\n".join(lines))))
    return spoken_only(Segment(0.0, 0.0, line) for line in lines)
