"""The speech of many videos in one table: video, start, end, text."""

from collections.abc import Iterable
from pathlib import Path

from kgcap.data.delimited import (
    HEAD_LINES,
    SPAN_ALIASES,
    Columns,
    Header,
    find_header,
    line_error,
    parse_seconds,
    read_rows,
    uses_decimal_comma,
)
from kgcap.data.importers.cues import Cue, well_timed
from kgcap.data.importers.names import match_names
from kgcap.data.importers.repeats import said_once
from kgcap.data.importers.spoken_text import spoken_only
from kgcap.errors import KgcapError
from kgcap.store.transcripts import Segment

_ALIASES = {**SPAN_ALIASES, "text": ["transcript", "speech"]}
_COLUMNS = Columns(
    ("video", "text"),
    ("start", "end"),
    {alias: name for name, aliases in _ALIASES.items() for alias in aliases},
)


def find_in_table(path: Path, videos: Iterable[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The table's name for each video that it holds, and for every other the reason and remedy."""
    names, has_text = {}, False
    for line, row in read_rows(path, _header(path)):
        if not row["video"]:
            raise line_error(path, line, "the video cell is empty. Name the video in every row.")
        names[row["video"]] = row["video"]
        has_text = has_text or bool(row["text"])
    if not has_text:
        raise KgcapError(f"{path} has no row with any text. Export the table again.")
    return match_names(path, names, videos, "row")


def read_from_table(path: Path, videos: Iterable[str]) -> tuple[dict[str, list[Segment]], dict[str, str]]:
    """Each video's segments, and what is wrong with the others. Only these videos' rows are kept."""
    names, problems = find_in_table(path, videos)
    rows: dict[str, list[tuple[int, dict[str, str]]]] = {name: [] for name in names.values()}
    comma = False
    for line, row in read_rows(path, _header(path)):
        comma = comma or uses_decimal_comma([row.get("start", ""), row.get("end", "")])
        if row["video"] in rows and row["text"]:
            rows[row["video"]].append((line, row))
    transcripts = {}
    for video, name in names.items():
        try:
            cues = [(f"line {line}", _cue(path, line, row, comma)) for line, row in rows[name]]
            transcripts[video] = spoken_only(said_once(well_timed(path, cues)))
        except KgcapError as error:
            problems[video] = str(error)
    return transcripts, problems


def _header(path: Path) -> Header:
    if path.suffix.lower() == ".zip":
        raise KgcapError(f"{path} is a zip archive. Unpack it, and give the folder.")
    header = find_header(path, _COLUMNS)
    if header is None:
        raise KgcapError(
            f"None of the first {HEAD_LINES} lines of {path} names the columns `video` and `text`. Give "
            "a table with the header video,start,end,text, or a folder or tar archive "
            "with a transcript for each video."
        )
    return header


def _cue(path: Path, line: int, row: dict[str, str], comma: bool) -> Cue:
    if "start" not in row:
        return Cue(0.0, 0.0, row["text"])
    times = []
    for key in ("start", "end"):
        try:
            times.append(parse_seconds(row[key], comma))
        except ValueError as error:
            raise line_error(
                path, line, f"the {key} {row[key]!r:.80} {error}. Times are seconds, 1:05.5 or 0:01:05."
            ) from error
    start, end = times
    return Cue(start, end, row["text"])
