"""Which clips of a video are captioned: given segments, or windows."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import islice, pairwise
from pathlib import Path

from kgcap.data.datasets.table import read_span
from kgcap.data.delimited import (
    SPAN_ALIASES,
    Columns,
    find_header,
    line_error,
    parse_seconds,
    read_rows,
    uses_decimal_comma,
)
from kgcap.errors import KgcapError
from kgcap.store.spans import Span

Time = float | str | None

SHORTEST_WINDOW = 0.5
USUAL_SECONDS = 10  # where the model does not know how long its clips were
NEVER_CUT = 30  # seconds, unless the user asks
MOST_SEGMENTS = 1_000_000

_COLUMNS = Columns(
    ("start", "end"), ("video",), {alias: name for name, aliases in SPAN_ALIASES.items() for alias in aliases}
)


def usual_window(duration: float, clip_seconds: Mapping[str, float]) -> float:
    """A video is one clip if it is short, or like one that was a whole clip of the model's dataset."""
    if duration <= max(NEVER_CUT, 2 * clip_seconds["uncut"]):
        return math.inf
    return max(1, round(clip_seconds["usual"] or USUAL_SECONDS))


def windows(duration: float, seconds: float) -> list[Span]:
    """A rest of under half a window joins the last one, which is open: the sound may outlast the pictures."""
    count = max(1, math.floor(duration / seconds + 0.5))
    return list(pairwise([None, *(round(number * seconds, 6) for number in range(1, count)), None]))


def checked_window(window: float | str) -> float:
    seconds = _seconds(window, "window")
    if seconds < SHORTEST_WINDOW:
        raise KgcapError(f"The window is {window}. Give at least {SHORTEST_WINDOW} seconds.")
    return seconds


def checked_segments(segments: Iterable[Sequence[Time]]) -> list[Span]:
    """In order of time, each once."""
    spans: set[tuple[float, float]] = set()
    for segment in segments if isinstance(segments, Iterable) else [segments]:
        if isinstance(segment, str) or not isinstance(segment, Sized) or len(segment) != 2:
            raise KgcapError(
                f"{segment!r:.80} is no segment. Give pairs of start and end, as in [(0, 12.5)]."
            )
        start = 0.0 if segment[0] is None else _seconds(segment[0], "start")
        end = math.inf if segment[1] is None else _seconds(segment[1], "end")
        if not 0 <= start < end:
            raise KgcapError(f"The segment {segment[0]} to {segment[1]} is not valid. Give 0 <= start < end.")
        spans.add((start, end))
    return [(start, None if end == math.inf else end) for start, end in sorted(spans)]


def read_segments(path: Path, videos: int) -> dict[str | None, list[Span]]:
    """By video, or all under None if the table has no such column. Other columns are passed over."""
    header = find_header(path, _COLUMNS)
    if header is None:
        raise KgcapError(
            f"{path} has no header with the columns `start` and `end`. Give it one such as video,start,end."
        )
    if videos > 1 and "video" not in header.names and header.ignored:
        raise KgcapError(
            f"{path} has no column `video`, but one named {header.ignored[0]!r}. Name the videos' column "
            "`video`, or keep only start and end to cut every video alike."
        )
    rows = list(islice(read_rows(path, header), MOST_SEGMENTS + 1))
    if not 0 < len(rows) <= MOST_SEGMENTS:
        raise KgcapError(f"{path} must have from 1 to {MOST_SEGMENTS:,} segments. Give one in each row.")
    comma = uses_decimal_comma(row[key] for _, row in rows for key in ("start", "end"))
    segments: dict[str | None, list[Span]] = defaultdict(list)
    for line, row in rows:
        if row.get("video") == "":
            raise line_error(path, line, "the video cell is empty. Name the video in every row.")
        segments[row.get("video")].append(read_span(path, line, row, comma))
    return dict(segments)


def _seconds(time: float | str, name: str) -> float:
    try:
        return (
            math.inf
            if time == math.inf
            else parse_seconds(time.strip() if isinstance(time, str) else str(time))
        )
    except ValueError as error:
        raise KgcapError(f"The {name} {time!r:.80} {error}. Times are seconds, 1:05.5 or 0:01:05.") from None
