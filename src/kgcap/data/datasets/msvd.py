"""MSVD: the corpus CSV, or the `vidN<TAB>caption` lists that most papers use."""

import re
from collections.abc import Iterator
from pathlib import Path

from kgcap.data.datasets.common import whole_videos
from kgcap.data.datasets.sources import Source
from kgcap.data.delimited import Columns, Header, find_header, line_error, read_head, read_rows, split_line
from kgcap.store.clips import Clip

_CORPUS = Columns(("videoid", "start", "end", "language", "description"))
_LIST = Header(0, "\t", ("video", "caption"))
_LIST_ID = re.compile(r"vid\d{1,9}")
_LAST_OF_SPLIT = {"train": 1200, "val": 1300, "test": 1970}


def recognises(source: Source) -> bool:
    if source.is_json:
        return False
    first = [split_line(line, "\t")[0] for line in read_head(source.path) if line.strip()][:1]
    return any(map(_LIST_ID.fullmatch, first)) or find_header(source.path, _CORPUS) is not None


def read(source: Source, problems: list[str]) -> list[Clip]:
    if header := find_header(source.path, _CORPUS):
        return whole_videos(_corpus(source.path, header), problems)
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
