"""A video that is kept as a folder of numbered pictures, with its rate in `fps.txt`."""

import os
import re
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from kgcap.errors import KgcapError
from kgcap.utils.digests import digest, file_digest, file_stamp

PICTURE_ENDINGS = (".bmp", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp")
RATE_FILE = "fps.txt"
FASTEST = 10_000
NO_RATE = (
    f"is a folder, and has no frame rate. If it holds a video's frames, write their rate, such as 25, in "
    f"{RATE_FILE} there or in a folder above."
)


def is_picture(name: str) -> bool:
    return name.lower().endswith(PICTURE_ENDINGS) and not name.startswith(".")


def rate_file(folder: Path) -> Path | None:
    """The nearest one. Links are not followed, so a folder of links can state the rate of read-only data."""
    place = Path(os.path.abspath(folder))  # noqa: PTH100
    files = (above / RATE_FILE for above in (place, *place.parents))
    return next(filter(os.path.isfile, files), None)


def read_rate(folder: Path) -> float:
    if not (file := rate_file(folder)):
        raise KgcapError(f"{folder} {NO_RATE}")
    with suppress(ValueError, ZeroDivisionError), file.open("rb") as stream:
        # Without what is not ASCII, Windows' byte order marks and UTF-16 read as plain text.
        text = stream.read(100).decode("ascii", "ignore").replace("\0", "").strip()
        if re.fullmatch(r"[0-9./]+", text) and 0 < (rate := Fraction(text)) <= FASTEST:
            return float(rate)
    raise KgcapError(f"{file} holds no frame rate. Write one number in it, such as 25, 29.97 or 30000/1001.")


def list_frames(folder: Path) -> list[Path]:
    """In the order of their numbers. A stray or a missing picture would shift all later times."""
    series: dict[tuple[str, str], list[tuple[int, Path]]] = {}
    for file in sorted(file for file in folder.iterdir() if is_picture(file.name)):
        if not (parts := re.fullmatch(r"(?s)(.*?)([0-9]+)([^0-9]*)", file.stem)):
            raise KgcapError(f"{file} has no number in its name. Number it, or move it out of the frames.")
        series.setdefault((parts[1], parts[3]), []).append((int(parts[2]), file))
    if not series:
        raise KgcapError(f"{folder} is a folder without pictures. Give a video file, or a folder of frames.")
    frames, *others = map(sorted, series.values())
    if others:
        raise KgcapError(
            f"{folder} mixes names like {frames[0][1].name} and {others[0][0][1].name}. Keep one kind."
        )
    steps = [(later - earlier, one.name, other.name) for (earlier, one), (later, other) in pairwise(frames)]
    if steps and not min(steps)[0]:
        raise KgcapError("{} has both {} and {}. Remove one.".format(folder, *min(steps)[1:]))
    if steps and max(steps)[0] >= 2 * min(steps)[0]:
        raise KgcapError(
            "{} lacks frames between {} and {}. Add them, or number the frames evenly.".format(
                folder, *max(steps)[1:]
            )
        )
    return [file for _, file in frames]


def stamp_frames(folder: Path) -> list[object]:
    rate, files = rate_file(folder), (file for file in folder.iterdir() if is_picture(file.name))
    stamps = {file.name: os.access(file, os.R_OK) and file_stamp(file) for file in files}
    return [digest(stamps), rate and os.access(rate, os.R_OK) and file_digest(rate)]
