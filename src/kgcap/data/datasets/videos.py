"""Finding the file of each video that the annotations name."""

import os
import unicodedata
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from kgcap.errors import KgcapError

EXTENSIONS = frozenset(
    {"3g2", "3gp", "asf", "avi", "divx", "dv", "f4v", "flv", "m2ts", "m2v", "m4v", "mkv", "mov", "mp4"}
    | {"mpeg", "mpg", "mts", "mxf", "ogg", "ogv", "qt", "rm", "rmvb", "ts", "vob", "webm", "wmv", "y4m"}
)
_VIDEO_ENDINGS = ["", *(f".{extension}" for extension in EXTENSIONS)]


def find_videos(folder: Path, ids: Iterable[str]) -> tuple[dict[str, Path], dict[str, str]]:
    """A video's extension may be left out; a file with any other extension matches only by its full name."""
    if not folder.is_dir():
        raise KgcapError(f"The video folder {folder} is not a folder. Set dataset.videos to one.")
    return _find(folder, _walk(folder), ids, _VIDEO_ENDINGS, "video", _prefixed)


def find_among(files: Sequence[Path], ids: Iterable[str]) -> tuple[dict[str, Path], dict[str, str]]:
    """As `find_videos`, among files that are named one by one. The paths found are absolute."""
    listed = [(os.path.realpath(file.parent), str(file.absolute())) for file in files]
    folder = Path(os.path.commonpath([parent for parent, _ in listed]))
    return _find(folder, listed, ids, _VIDEO_ENDINGS, "video", _prefixed)


def list_videos(folder: Path) -> list[Path]:
    """The files with a video's extension, in the folder and below."""
    files = (folder / relative for _, relative in _walk(folder, broken_links=True))
    return sorted(file for file in files if file.suffix[1:].lower() in EXTENSIONS)


def find_files(
    folder: Path, ids: Iterable[str], endings: Collection[str], what: str
) -> tuple[dict[str, Path], dict[str, str]]:
    """Files made from videos, each named by a video's id and one of the lower-case `endings`."""
    return _find(folder, _walk(folder), ids, endings, what, spellings)


def spellings(video: str) -> list[str]:
    """The names that other tools may have given to a video, best first."""
    stem, _, extension = video.rpartition(".")
    return _prefixed(video) + (_prefixed(stem) if stem and extension.lower() in EXTENSIONS else [])


def _prefixed(video: str) -> list[str]:
    """ActivityNet puts `v_` before YouTube's ids, and downloaders may not. A YouTube id can begin so too."""
    parent, slash, name = video.rpartition("/")
    return [parent + slash + other for other in dict.fromkeys([name, f"v_{name}", name.removeprefix("v_")])]


def _find(
    folder: Path,
    files: Iterable[tuple[str, str]],
    ids: Iterable[str],
    endings: Collection[str],
    what: str,
    spell: Callable[[str], list[str]],
) -> tuple[dict[str, Path], dict[str, str]]:
    """Return the file of each id that has exactly one, and for every other id the reason and remedy.

    An id is tried as a path from `folder`, then as the end of a path in any sub-folder.
    """
    by_place: dict[tuple[str, str], list[str]] = defaultdict(list)
    by_ending: dict[str, list[str]] = defaultdict(list)
    lengths, endings = {len(ending) for ending in endings}, set(endings)
    for real_parent, relative in files:
        path = _plain(relative)
        for length in lengths:
            if (cut := len(path) - length) > 0 and path[cut:].lower() in endings:
                parts = path[:cut].split("/")
                by_place[real_parent, parts[-1]].append(relative)
                for depth in range(len(parts)):
                    by_ending["/".join(parts[depth:])].append(relative)
    real = cache(lambda parent: os.path.realpath(folder / parent))

    def look_up(key: str) -> list[str]:
        parent, _, name = key.rpartition("/")
        return by_place.get((real(parent), name)) or by_ending.get(key, [])

    keys = {video: _plain(video).removeprefix("./") for video in ids}
    taken = set(keys.values())
    found, reasons = {}, {}
    for video, key in keys.items():
        if not (matches := look_up(key)):
            matches = next(filter(None, (look_up(name) for name in spell(key) if name not in taken)), [])
        if len(matches) > 1:  # links to one file are not rivals
            matches = sorted({(folder / match).resolve(): match for match in sorted(matches)[::-1]}.values())
        if len(matches) == 1:
            found[video] = folder / matches[0]
        elif matches:
            reasons[video] = (
                f"ambiguous: {len(matches)} files in {folder} match ({', '.join(matches[:10])}). "
                "Name one by its path and extension in the annotations, or move the others away."
            )
        else:
            reasons[video] = (
                f"missing: no {what} in {folder} or below is named {video!r}. "
                "Add the file, or correct the name in the annotations."
            )
    return found, reasons


def _plain(name: str) -> str:
    """Undo how Windows separates folders and how macOS spells accents."""
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def _walk(folder: Path, broken_links: bool = False) -> Iterator[tuple[str, str]]:
    """Yield each visible file's real folder and its path from `folder`, entering each folder once."""
    pending, seen = deque([""]), set()
    while pending:
        prefix = pending.popleft()
        real = os.path.realpath(folder / prefix)
        if real in seen:
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(real), key=lambda entry: entry.name)
        except OSError as error:
            if prefix:  # such as lost+found; any video in it is reported as missing
                continue
            raise KgcapError(f"Cannot list {folder}: {error.strerror}. Check its permissions.") from error
        for entry in entries:
            broken = entry.is_symlink() and not os.access(entry, os.F_OK)
            if entry.name.startswith(".") or (broken and not broken_links):
                continue
            if not broken and entry.is_dir():
                pending.append(f"{prefix}{entry.name}/")
            else:
                yield real, prefix + entry.name
