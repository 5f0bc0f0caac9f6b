"""MSVD: the corpus CSV, its English part AllVideoDescriptions.txt, or the `vidN<TAB>caption` lists."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from kgcap.data.datasets.common import whole_videos
from kgcap.data.datasets.msvd_mapping import is_mapping
from kgcap.data.datasets.sources import Source
from kgcap.data.delimited import (
    Columns,
    Header,
    find_header,
    line_error,
    read_head,
    read_lines,
    read_rows,
    split_line,
)
from kgcap.store.clips import Clip

_CORPUS = Columns(("videoid", "start", "end", "language", "description"))
_LIST = Header(0, "\t", ("video", "caption"))
_LIST_ID = re.compile(r"vid\d{1,9}")
_DESCRIPTION = re.compile(r"([\w-]{11}_\d+_\d+)(?:\s+(.*))?")  # a YouTube id, two seconds and a caption
_LAST_OF_SPLIT = {"train": 1200, "val": 1300, "test": 1970}


def recognises(source: Source) -> bool:
    if source.is_json:
        return False
    first = [split_line(line, "\t")[0] for line in read_head(source.path) if line.strip()][:1]
    listed = any(map(_LIST_ID.fullmatch, first))
    return listed or _is_descriptions(source.path) or find_header(source.path, _CORPUS) is not None


def read(source: Source, problems: list[str]) -> list[Clip]:
    if header := find_header(source.path, _CORPUS):
        return whole_videos(_corpus(source.path, header), problems)
    if _is_descriptions(source.path):
        return whole_videos(_descriptions(source.path), problems)
    captions = list(_listed(source.path))
    return whole_videos(captions, problems, {video: split_of(video) for video, _ in captions})


def split_of(video: str) -> str | None:
    return next((split for split, last in _LAST_OF_SPLIT.items() if int(video[3:]) <= last), None)


def _corpus(path: Path, header: Header) -> Iterator[tuple[str, str]]:
    for line, row in read_rows(path, header):
        if row["language"].lower() == "english":
            start, end = row["start"].removesuffix(".0"), row["end"].removesuffix(".0")
            video = f"{row['videoid']}_{start}_{end}"
            if not re.fullmatch(r"[\w-]+", row["videoid"]) or not (start.isdigit() and end.isdigit()):
                raise line_error(
                    path, line, f"{video!r} is not a YouTube id and two whole seconds. Use the original file."
                )
            yield video, row["description"]


def _uncommented(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    stripped = enumerate(map(str.strip, lines), 1)
    return ((number, line) for number, line in stripped if line and not line.startswith("#"))


def _is_descriptions(path: Path) -> bool:
    first = next(_uncommented(read_head(path)), None)
    return bool(first and _DESCRIPTION.fullmatch(first[1]) and not is_mapping(path))


def _descriptions(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in _uncommented(read_lines(path)):
        if not (found := _DESCRIPTION.fullmatch(line)):
            raise line_error(
                path, number, f"{line!r:.80} is not a clip's name and a caption. Correct the line."
            )
        yield found[1], found[2] or ""


def _listed(path: Path) -> Iterator[tuple[str, str]]:
    for line, row in read_rows(path, _LIST):
        if not _LIST_ID.fullmatch(row["video"]):
            raise line_error(
                path,
                line,
                f"{row['video']!r:.80} is not `vidN<TAB>caption`. Correct the line, or give MSVD's corpus "
                "CSV with its header (VideoID, Start, End, Language, Description).",
            )
        yield row["video"], row["caption"]
