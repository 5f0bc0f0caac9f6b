"""MART's table of id, duration and frame count, from which the time between two feature rows follows."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from kgcap.data.delimited import (
    DELIMITERS,
    SPAN_ALIASES,
    Columns,
    Header,
    find_header,
    parse_number,
    parse_seconds,
    read_head,
    read_rows,
    split_line,
    uses_decimal_comma,
)
from kgcap.data.importers.names import match_names
from kgcap.errors import KgcapError

MAX_FPS = 1000

_COLUMNS = Columns(
    ("video", "duration", "frames"),
    aliases=dict.fromkeys(["id", *SPAN_ALIASES["video"]], "video") | {"frame count": "frames"},
)


class Length(NamedTuple):
    seconds: float
    frames: int


def read_durations(path: Path, videos: Iterable[str]) -> tuple[dict[str, Length], dict[str, str]]:
    """The length of each video that has a sound row, and for every other the reason and remedy."""
    rows = list(read_rows(path, _header(path)))
    comma = uses_decimal_comma(row["duration"] for _, row in rows)
    lengths: dict[str, Length] = {}
    faults: dict[str, str] = {}
    for line, row in rows:
        try:
            length = _length(row, comma)
            if lengths.setdefault(row["video"], length) != length:
                raise ValueError("an earlier row gives this video another length. Remove one of the two")
        except ValueError as error:
            faults.setdefault(row["video"], f"{path}, line {line}: {error}.")
    if not lengths:
        raise KgcapError(next(iter(faults.values()), f"{path} has no rows. Give MART's table of durations."))
    names, reasons = match_names(path, {name: name for name in [*lengths, *faults]}, videos, "row")
    reasons |= {video: faults[name] for video, name in names.items() if name in faults}
    return {video: lengths[name] for video, name in names.items() if name not in faults}, reasons


def _header(path: Path) -> Header:
    if header := find_header(path, _COLUMNS):
        return header
    head = read_head(path)
    counts = {mark: sum(len(split_line(line, mark)) >= 3 for line in head) for mark in DELIMITERS}
    delimiter = max(counts, key=counts.__getitem__)
    if not counts[delimiter]:
        raise KgcapError(
            f"{path} has no rows of id, duration and frame count. Give MART's yc2_duration_frame.csv or "
            "anet_duration_frame.csv, or a table like them."
        )
    return Header(0, delimiter, _COLUMNS.required)


def _length(row: dict[str, str], comma: bool) -> Length:
    numbers = []
    for key, parse in ("duration", parse_seconds), ("frames", parse_number):
        try:
            numbers.append(parse(row[key], comma))
        except ValueError as error:
            raise ValueError(f"the {key} cell {row[key]!r:.80} {error}") from error
    seconds, frames = numbers
    if not (frames.is_integer() and 0 < seconds <= frames <= MAX_FPS * seconds):
        raise ValueError(
            f"{frames:g} frames in {seconds:g} s is not a video of 1 to {MAX_FPS} frames a second. "
            "Give the id, the duration in seconds and the whole number of frames, in that order"
        )
    return Length(seconds, int(frames))
