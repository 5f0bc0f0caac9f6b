"""Finding videos among the names inside one file: HDF5 keys, a table's ids, an archive's members."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path

from kgcap.data.datasets.videos import EXTENSIONS, spellings
from kgcap.errors import KgcapError


def match_names(
    source: Path, names: Mapping[str, str], videos: Iterable[str], what: str
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the entry of each video that has exactly one, and for every other the reason and remedy.

    `names` maps each entry to the name that it gives its video. As for files, folders before a name may
    be left out, and either side may have a `v_` prefix or a video's extension.
    """
    keys = {video: _plain(video) for video in videos}
    taken = set(keys.values())
    exact: dict[str, list[str]] = defaultdict(list)
    loose: dict[str, list[str]] = defaultdict(list)
    for entry, name in names.items():
        name = _plain(name)
        exact[name].append(entry)
        if name not in taken:
            stem, _, extension = name.rpartition(".")
            for form in [name, stem] if extension.lower() in EXTENSIONS else [name]:
                parts = form.split("/")
                for depth in range(len(parts)):
                    loose["/".join(parts[depth:])].append(entry)
    found, reasons = {}, {}
    examples = ", ".join(repr(name)[:80] for name in islice(exact, 3)) or "none"
    for video, key in keys.items():
        others = [name for name in spellings(key) if name == key or name not in taken]
        matches = next(filter(None, (exact.get(name) or loose.get(name) for name in others)), [])
        if len(matches) == 1:
            found[video] = matches[0]
        elif matches:
            reasons[video] = (
                f"ambiguous: {len(matches)} names in {source} match ({', '.join(matches[:10])}). "
                "Remove or rename all but one."
            )
        else:
            reasons[video] = (
                f"missing: {source} has no {what} for {video!r}; its first names are {examples}. "
                "Add the video, or correct the name in the annotations."
            )
    return found, reasons


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./")


def source_of(section: str, path: str | None, key: str = "source") -> Path:
    if not path:
        raise KgcapError(f"Set {section}.{key}: the importer reads it. See docs/reference.md.")
    return Path(path)
