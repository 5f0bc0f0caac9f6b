"""A plain table of captions: video, optional start and end, caption, optional split."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from kgcap.data.datasets.common import parse_split
from kgcap.data.datasets.sources import Source
from kgcap.data.delimited import (
    HEAD_LINES,
    SPAN_ALIASES,
    Columns,
    find_header,
    line_error,
    parse_seconds,
    read_head,
    read_rows,
    uses_decimal_comma,
)
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip

_ALIASES = {
    **SPAN_ALIASES,
    "caption": ["captions"],
    "split": ["subset", "set", "partition"],
}
_COLUMNS = Columns(
    ("video", "caption"),
    ("start", "end", "split"),
    {alias: name for name, aliases in _ALIASES.items() for alias in aliases},
)


def recognises(source: Source) -> bool:
    return not source.is_json and find_header(source.path, _COLUMNS) is not None


def read(source: Source, problems: list[str]) -> list[Clip]:
    path = source.path
    header = find_header(path, _COLUMNS)
    if header is None:
        first = next((line.strip() for line in read_head(path) if line.strip()), "")
        raise KgcapError(
            f"{path} starts with {first!r:.80}, and none of its first {HEAD_LINES} lines names the columns "
            "`video` and `caption`. Give it a header such as video,start,end,caption,split "
            "(start, end and split are optional)."
        )
    problems += [f"the column {name!r} is not read" for name in header.ignored]
    comma = "start" in header.names and uses_decimal_comma(
        {row[key] for _, row in read_rows(path, header) for key in ("start", "end")}
    )
    lines: dict[str, int] = {}  # the first of each video
    firsts: dict[str, tuple[int, str, float | None, float | None, str | None]] = {}
    captions: dict[str, list[str]] = defaultdict(list)
    names: dict[tuple[str | None, ...], str] = {}  # of the clips, as typed
    for line, row in read_rows(path, header):
        video = row["video"]
        typed = video, row.get("start"), row.get("end"), row.get("split")
        if row["caption"] and typed in names:
            captions[names[typed]].append(row["caption"])
            continue
        if not video:
            raise line_error(path, line, "the video cell is empty. Name the video in every row.")
        lines.setdefault(video, line)
        if not row["caption"]:
            problems.append(f"line {line}: {video!r:.80} has no caption, so the row is left out")
            continue
        start, end = read_span(path, line, row, comma)
        split = parse_split(row.get("split"), f"{path}, line {line}")
        name = names[typed] = video if start is None else f"{video}@{start:.15g}-{end:.15g}"
        first_line, *_, first_split = firsts.setdefault(name, (line, video, start, end, split))
        if split != first_split:
            raise line_error(
                path,
                line,
                f"the split of {name} is {split or 'blank'} here and {first_split or 'blank'} on line "
                f"{first_line}. Give all rows of a clip the same split.",
            )
        captions[name].append(row["caption"])
    problems += _respellings(lines)
    return [Clip(name, *first[1:], tuple(captions[name])) for name, first in firsts.items()]


def _respellings(lines: dict[str, int]) -> list[str]:
    """Report names that may be one video typed in two ways. They stay apart, as files can differ so."""
    spellings: dict[str, dict[str, int]] = defaultdict(dict)
    for video, line in lines.items():
        name = unicodedata.normalize("NFKC", video).casefold().replace("\\", "/")
        key = re.sub(r"\.([a-z][a-z0-9]{1,3})?$", "", name)
        spellings[key][video] = line
    return [
        " and ".join(f"{name!r} (line {line})" for name, line in names.items())
        + " are read as different videos. If they are one, spell it one way"
        for names in spellings.values()
        if len(names) > 1
    ]


def read_span(path: Path, line: int, row: dict[str, str], comma: bool) -> tuple[float | None, float | None]:
    if not row.get("start") and not row.get("end"):
        return None, None
    times = []
    for key in ("start", "end"):
        try:
            times.append(parse_seconds(row[key], comma))
        except ValueError as error:
            raise line_error(
                path,
                line,
                f"the {key} {row[key]!r:.80} {error}. Times are seconds, 1:05.5 or 0:01:05; "
                "leave start and end both empty for the whole video.",
            ) from error
    start, end = times
    if not 0 <= start < end:
        raise line_error(
            path, line, f"the span {row['start']} to {row['end']} is not valid. Give 0 <= start < end."
        )
    return start, end
