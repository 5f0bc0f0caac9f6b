"""The annotation formats by name.

A reader is a module with `recognises(source) -> bool` and `read(source, problems) -> list[Clip]`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from kgcap.data.datasets import activitynet, coco, msrvtt, msvd, paragraphs, table, vatex, vatex_zh, youcook2
from kgcap.data.datasets.sources import Source
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip

LONGEST_CAPTION = 20_000  # characters

READERS = {  # in the order in which they are tried
    "msrvtt": msrvtt,
    "youcook2": youcook2,
    "activitynet": activitynet,
    "vatex_zh": vatex_zh,
    "vatex": vatex,
    "coco": coco,
    "paragraphs": paragraphs,
    "msvd": msvd,
    "table": table,
}


@dataclass(frozen=True)
class Annotations:
    format: str
    clips: list[Clip]
    problems: list[str]  # oddities that did not stop the reading, each naming its file


def read_annotations(path: Path | Source, format: str | None = None) -> Annotations:
    """Read one annotation file, in the order of the file. With no format, its content decides."""
    if format is not None and format not in READERS:
        raise KgcapError(f"{format!r} is not an annotation format. Choose from {', '.join(READERS)}.")
    source = path if isinstance(path, Source) else Source(path)
    path, format = source.path, format or _detect(source)
    problems: list[str] = []
    clips = READERS[format].read(source, problems)
    if not clips:
        raise KgcapError(f"{path}, read as {format}, holds no captions. Give a file that has some.")
    for clip in clips:
        check_length(path, clip.id, clip.captions)
    return Annotations(format, clips, [f"{path}: {problem}" for problem in problems])


def check_length(path: Path, name: str, captions: Iterable[str]) -> None:
    if (longest := max(map(len, captions), default=0)) > LONGEST_CAPTION:
        raise KgcapError(
            f"{path}: a caption of {name:.80} has {longest:,} characters, and the limit is "
            f"{LONGEST_CAPTION:,}. Shorten it, or look for a quote that is not closed."
        )


def _detect(source: Source) -> str:
    for name, reader in READERS.items():
        if reader.recognises(source):
            return name
    if not source.is_json:
        return "table"  # whose reader says which header is wanted
    raise KgcapError(
        f"{source.path} is JSON, but not in an annotation format ({', '.join(READERS)}). "
        "Check that it holds reference captions and not predictions, or name its format to see what is amiss."
    )
