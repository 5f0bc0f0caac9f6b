"""MSVD's youtube_mapping.txt, which ties the names of its video files to vid1, vid2 and so to the splits."""

import re
from pathlib import Path

from kgcap.data.delimited import line_error, read_head, read_lines

_SEPARATOR = r"\"?[\s,;|]+\"?"
_PAIR = re.compile(rf"\"?([\w-]+_\d+_\d+)(?:\.avi)?{_SEPARATOR}((?i:vid)\d{{1,9}})\"?[\s,;|]*")


def is_mapping(path: Path) -> bool:
    return any(_PAIR.fullmatch(line.strip()) for line in read_head(path))


def read_mapping(path: Path) -> dict[str, str]:
    """vidN for each YouTube clip. Lines above the first pair are taken for a title."""
    numbers: dict[str, str] = {}
    names: dict[str, str] = {}
    for line, text in enumerate(read_lines(path), 1):
        if pair := _PAIR.fullmatch(text.strip()):
            name, number = pair[1], pair[2].lower()
            if numbers.setdefault(name, number) != number or names.setdefault(number, name) != name:
                raise line_error(path, line, f"{name} or {number} is paired twice. Use the original file.")
        elif re.search(r"\w", text) and (numbers or re.search(r"(?i)\bvid\d", text)):
            raise line_error(
                path, line, f"{text.strip()!r:.80} is not `<id>_<start>_<end> vidN`. Correct or remove it."
            )
    return numbers
