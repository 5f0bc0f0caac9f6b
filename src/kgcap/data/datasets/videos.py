"""Finding the file of each video that the annotations name."""

import os
import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from pathlib import Path

from kgcap.data.media.frame_folder import NO_RATE, is_picture, rate_file
from kgcap.errors import KgcapError

_USUAL = frozenset(
    {"3g2", "3gp", "asf", "avi", "divx", "dv", "f4v", "flv", "m2ts", "m2v", "m4v", "mkv", "mov", "mp4"}
    | {"mpeg", "mpg", "mts", "mxf", "ogg", "ogv", "qt", "rm", "rmvb", "ts", "vob", "webm", "wmv", "y4m"}
)
# These often lie beside a video as its preview or its source, so they count only where there is no other.
_OTHERS = frozenset({"3gpp", "apng", "gif", "h264", "hevc", "ivf", "m1v", "m2t", "nut", "ogm", "wtv"})
EXTENSIONS = _USUAL | _OTHERS
_VIDEO_ENDINGS = ["", *(f".{extension}" for extension in _USUAL)], [f".{extension}" for extension in _OTHERS]
_TITLED = re.compile(r"[^/]*\[([^][/]+)\]((?:\.[^][/]*)?)\Z")  # yt-dlp's `Title [id].mp4`

Listed = list[tuple[str, str]]  # each file's real folder, and its path from the folder searched
Found = tuple[dict[str, Path], dict[str, str]]


def find_videos(folder: Path, ids: Iterable[str]) -> Found:
    """A video's extension may be left out; a file with any other extension matches only by its full name.

    A folder of frames counts where there is no file.
    """
    if not folder.is_dir():
        raise KgcapError(f"The video folder {folder} is not a folder. Set dataset.videos to one.")
    ids, files = list(ids), list(walk(folder))
    frames = [(os.path.realpath((folder / own).parent), own) for own in _frame_folders(files) if own != "."]
    if not any(map(is_picture, ids)):  # there may be millions
        files = [(parent, relative) for parent, relative in files if not is_picture(relative)]
    kinds = [*((files, endings) for endings in _VIDEO_ENDINGS), (frames, [""])]
    found, reasons = _find(folder, kinds, ids, "video", _prefixed)
    folders = {folder / own for _, own in frames}
    for video in [video for video, path in found.items() if path in folders and not rate_file(path)]:
        reasons[video] = f"missing: {found.pop(video)} {NO_RATE}"
    return found, reasons


def find_among(files: Sequence[Path], ids: Iterable[str]) -> Found:
    """As `find_videos`, among files that are named one by one. The paths found are absolute."""
    listed = [(os.path.realpath(file.parent), str(file.absolute())) for file in files]
    folder = Path(os.path.commonpath([parent for parent, _ in listed]))
    return _find(folder, [(listed, endings) for endings in _VIDEO_ENDINGS], ids, "video", _prefixed)


def list_videos(folder: Path) -> list[Path]:
    """The files with a video's extension and the folders of frames with a rate, in the folder and below."""
    files = list(walk(folder, broken_links=True))
    frames = filter(rate_file, (folder / own for own in _frame_folders(files)))
    return sorted([*frames, *(folder / relative for _, relative in files if _is_video(relative))])


def find_files(
    folder: Path, ids: Iterable[str], endings: Collection[str], what: str, titles: bool = True
) -> Found:
    """Files made from videos, each named by a video's id and one of the lower-case `endings`."""
    return _find(folder, [(list(walk(folder)), endings)], ids, what, spellings, titles)


def is_plainly_named(video: str, path: Path) -> bool:
    """Whether the path is a file with the id's name, and at most a usual extension. 0.1.0 found no others."""
    name = _plain(video).rpartition("/")[2].lower()
    rare = path.suffix[1:].lower() in _OTHERS and not name.endswith(path.suffix.lower())
    return not (rare or (_TITLED.match(path.name) and "[" not in name) or path.is_dir())


def missing(folder: Path, video: str, what: str = "video") -> str:
    return (
        f"missing: no {what} in {folder} or below is named {video!r}. "
        "Add the file, or correct the name in the annotations."
    )


def spellings(video: str) -> list[str]:
    """The names that other tools may have given to a video, best first."""
    stem, _, extension = video.rpartition(".")
    return _prefixed(video) + (_prefixed(stem) if stem and extension.lower() in EXTENSIONS else [])


def _prefixed(video: str) -> list[str]:
    """ActivityNet puts `v_` before YouTube's ids, and downloaders may not. A YouTube id can begin so too."""
    parent, slash, name = video.rpartition("/")
    return [parent + slash + other for other in dict.fromkeys([name, f"v_{name}", name.removeprefix("v_")])]


def _is_video(name: str) -> bool:
    return name.rpartition(".")[2].lower() in EXTENSIONS and "." in name


def _frame_folders(files: Listed) -> list[str]:
    """Those with pictures, and with no video or other folder of pictures in them."""
    pictured = {relative.rpartition("/")[0] for _, relative in files if is_picture(relative)}
    inside = [*pictured, *(relative for _, relative in files if _is_video(relative))]
    holders = {str(parent) for path in inside for parent in Path(path).parents}
    return sorted({own or "." for own in pictured} - holders)


class _Index:
    """Files by their names without an ending. With `titled`, by the ids in brackets at the names' ends."""

    def __init__(self, folder: Path, files: Listed, endings: Collection[str], titled: bool) -> None:
        self._real = cache(lambda parent: os.path.realpath(folder / parent))
        self._by_place: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        lengths, endings = {len(ending) for ending in endings}, set(endings)
        for real_parent, relative in files:
            path = _plain(relative)
            if titled:
                parent, slash, name = path.rpartition("/")
                if not (title := _TITLED.match(name)):
                    continue
                path = parent + slash + title[1] + title[2]
            for length in lengths:
                if (cut := len(path) - length) > 0 and path[cut:].lower() in endings:
                    parts = path[:cut].split("/")
                    self._by_place[real_parent, parts[-1]].append(relative)
                    for depth in range(len(parts)):
                        self._by_ending["/".join(parts[depth:])].append(relative)

    def look_up(self, key: str) -> list[str]:
        """As a path from the folder, then as the end of a path in any sub-folder."""
        parent, _, name = key.rpartition("/")
        return self._by_place.get((self._real(parent), name)) or self._by_ending.get(key, [])


def _find(
    folder: Path,
    kinds: Sequence[tuple[Listed, Collection[str]]],
    ids: Iterable[str],
    what: str,
    spell: Callable[[str], list[str]],
    titles: bool = True,
) -> Found:
    """Return the file of each id that has exactly one, and for every other id the reason and remedy.

    `kinds` are files with their endings, best first. A whole name is better than an id after a title.
    """
    keys = {video: _plain(video).removeprefix("./") for video in ids}
    taken = set(keys.values())
    matched: dict[str, list[str]] = {video: [] for video in keys}
    for titled, (files, endings) in product([False, True] if titles else [False], kinds):
        if not (left := [video for video, matches in matched.items() if not matches]):
            break
        claimed = {match for matches in matched.values() for match in matches} if titled else ()
        index = _Index(folder, [file for file in files if file[1] not in claimed], endings, titled)
        for video in left:
            names = keys[video], *(name for name in spell(keys[video]) if name not in taken)
            matched[video] = next(filter(None, map(index.look_up, names)), [])
    found, reasons = {}, {}
    for video, matches in matched.items():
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
            reasons[video] = missing(folder, video, what)
    return found, reasons


def _plain(name: str) -> str:
    """Undo how Windows separates folders and how macOS spells accents."""
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def walk(folder: Path, broken_links: bool = False) -> Iterator[tuple[str, str]]:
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
