"""Where the captions of `kgcap caption` go."""

import os
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from kgcap.errors import KgcapError
from kgcap.store.files import replacing, writing

SUBTITLES = ("srt", "vtt")


def format_of(output: str | None) -> str:
    ending = Path(output or "").suffix[1:].lower()
    return ending if ending in ("json", *SUBTITLES) else "text"


def files_for(
    videos: Sequence[Path], given: Sequence[Path], output: str | None, format: str
) -> dict[Path, Path | None]:
    """The file of each video found in `given`, or None for the terminal."""
    if not output:
        return dict.fromkeys(videos)
    path = Path(output)
    plain = format in SUBTITLES and not path.suffix and not path.exists()
    if not (path.is_dir() or output.endswith(os.sep) or plain):
        return dict.fromkeys(videos, path)
    if format not in SUBTITLES:
        raise KgcapError(f"{output} is a folder. Give --output a file, or choose --format srt or vtt.")

    # Sub-folders are mirrored. Videos that differ only in extension keep it, as in clip.mkv.srt.
    tops = (own if own.is_dir() and own not in videos else own / os.pardir for own in given)
    root = os.path.commonpath([*map(os.path.abspath, tops)])  # links stay
    places = {video: Path(os.path.relpath(video, root)) for video in videos}
    taken = Counter(_folded(name) for place in places.values() for name in {place, place.with_suffix("")})
    return {
        video: path
        / f"{place if taken[_folded(place.with_suffix(''))] > 1 else place.with_suffix('')}.{format}"
        for video, place in places.items()
    }


def check_free(file: Path | None, inputs: set[Path], overwrite: bool) -> None:
    if file is None:
        return
    with writing(file):
        if file.resolve() in inputs:
            raise KgcapError(f"{file} is one of the inputs. Give another --output.")
        if file.is_file() and file.stat().st_size and not overwrite:
            raise KgcapError(f"{file} exists. Give --overwrite to replace it, or another --output.")


def write(pieces: Iterable[str], file: Path | None, outcome: Callable[[], tuple[int, bool]]) -> None:
    """Once the pieces end, `outcome` says how many captions they hold, and whether they were cut short.

    An empty or unfinished file never gets the final name, where it would replace or pass for a whole one.
    """
    if file is None:
        for piece in pieces:
            print(piece, end="", flush=True)
        return
    if file.exists() and not file.is_file():  # a pipe or a device
        with writing(file):
            _pour(pieces, file)
        return
    with suppress(_NotWhole), replacing(file.resolve()) as partial:
        _pour(pieces, partial)
        count, cut_short = outcome()
        if count and cut_short:
            kept = partial.replace(file.resolve().with_stem(f"{file.stem}.unfinished"))
            print(f"The {count:,} captions made so far are in {kept}", file=sys.stderr)
        if cut_short or not count:
            raise _NotWhole


class _NotWhole(Exception):
    pass


def _pour(pieces: Iterable[str], file: Path) -> None:
    with file.open("w", encoding="utf-8", errors="backslashreplace") as stream:
        stream.writelines(pieces)


def _folded(place: Path) -> str:
    """Some file systems take no notice of case, or of how an accent is stored."""
    return unicodedata.normalize("NFC", str(place)).casefold()
