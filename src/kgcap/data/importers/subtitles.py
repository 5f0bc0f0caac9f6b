"""SRT and WebVTT. Subtitle libraries pass over a cue that they cannot read; here it is an error."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from kgcap.data.delimited import line_error, parse_seconds
from kgcap.data.importers.spoken_text import strip_markup
from kgcap.errors import KgcapError
from kgcap.store.transcripts import Segment

FLASH = 0.05  # seconds; YouTube's automatic captions show each finished line again for 0.01

_TIME = r"((?:\d{1,3}:)?\d\d?:\d\d(?:[.,]\d{1,6})?)"
TIMING = re.compile(rf"{_TIME}\s*-->\s*{_TIME}(?:\s+[A-Za-z]\w*:\S+)*")
_MEANT_AS_TIMING = re.compile(r"\d.*-->|-->|\d+:\d\d[:.,]\d+[.,]\d|\d\d:\d\d:|\d\d:\d\d\.\d{3}")
_ASIDE = re.compile(r"NOTE(\s.*)?|STYLE|REGION")


class _Cue(NamedTuple):
    start: float
    end: float
    lines: list[str]


def read_subtitles(path: Path, lines: Sequence[str]) -> list[Segment]:
    first = next((line.strip() for line in lines if line.strip()), "")
    webvtt = first.startswith("WEBVTT")
    cues = list(_cues(path, lines, webvtt))
    if not first and path.suffix.lower() == ".vtt":  # an SRT file without speech is empty; WebVTT is not
        raise KgcapError(f"{path} is empty. Download it again, or write WEBVTT in it if there is no speech.")
    if first and not cues and not webvtt:
        raise KgcapError(
            f"{path} starts with {first!r:.80} and has no line like 00:00:01,000 --> 00:00:02,500. "
            "Give SRT or WebVTT, or end its name in .txt if it is plain text."
        )
    cues = _without_repeats([cue for cue in cues if cue.lines])
    return [Segment(cue.start, cue.end, " ".join(cue.lines)) for cue in cues]


def _cues(path: Path, lines: Sequence[str], webvtt: bool) -> Iterator[_Cue]:
    """What stands above the first cue is a header. A blank line alone does not end a cue's text."""
    filled = [(number, line.strip().lstrip("\ufeff")) for number, line in enumerate(lines, 1) if line.strip()]
    cue, aside, previous = None, False, -1
    for (number, line), (next_number, next_line) in pairwise([*filled, (0, "")]):
        opens_block, previous = number > previous + 1, number
        if opens_block:
            aside = webvtt and bool(_ASIDE.fullmatch(line))
        is_timing = TIMING.fullmatch(line)
        if is_timing or (not aside and _MEANT_AS_TIMING.match(line)):
            if cue:
                yield cue
            cue, aside = _Cue(*_span(path, number, line), []), False
            continue
        if cue is None or aside:
            continue
        touches = next_number == number + 1
        if _MEANT_AS_TIMING.match(next_line) and (
            (line.isdecimal() and (touches or opens_block)) or (webvtt and touches and opens_block)
        ):
            continue  # the next cue's number or name
        if opens_block and cue.lines and line.isdecimal():
            raise line_error(
                path,
                number,
                f"cue {line:.20} has no times. Add them, or copy the file again if it is cut short.",
            )
        if text := strip_markup(line):
            cue.lines.append(text)
    if cue:
        yield cue


def _span(path: Path, number: int, line: str) -> tuple[float, float]:
    try:
        start, end = map(parse_seconds, times.groups() if (times := TIMING.fullmatch(line)) else ("", ""))
    except ValueError as error:
        raise line_error(
            path,
            number,
            f"cannot read the times {line!r:.80}. Write them like 00:00:01.000 --> 00:00:02.500, "
            "on a line of their own.",
        ) from error
    if end < start:
        raise line_error(path, number, f"the cue {line!r:.80} ends before it starts. Correct its times.")
    return start, end


def _without_repeats(cues: list[_Cue]) -> list[_Cue]:
    """In captions that scroll, a cue begins with the line that the one before it ended with."""
    repeats = {
        index
        for index, (before, cue) in enumerate(pairwise(cues), 1)
        if cue.lines[0] == before.lines[-1] and (len(cue.lines) > 1 or cue.end - cue.start < FLASH)
    }
    if 2 * len(repeats) <= len(cues) and all(cues[i].end - cues[i].start >= FLASH for i in repeats):
        return cues  # they do not scroll: the line really is said twice
    return [cue._replace(lines=cue.lines[1:]) if index in repeats else cue for index, cue in enumerate(cues)]
