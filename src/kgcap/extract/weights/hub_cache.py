"""What the hub client's cache holds, read without the network."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from huggingface_hub import constants

from kgcap.config.pins import PINS
from kgcap.extract.weights.revisions import COMMIT, chosen


class Entry(NamedTuple):
    """A file as the hub lists it. A large one has a SHA-256, and a small one git's SHA-1."""

    size: int
    checksum: str


def root() -> Path:
    return Path(constants.HF_HUB_CACHE).expanduser().resolve()


def host() -> str:
    return urlsplit(constants.ENDPOINT).netloc.rpartition("@")[2]


def folder(repository: str) -> Path:
    return root() / f"models--{repository.replace('/', '--')}"


def main_commit(repository: str) -> str | None:
    """Where the main branch was when it was last downloaded."""
    with suppress(OSError, ValueError):
        if COMMIT.fullmatch(commit := (folder(repository) / "refs/main").read_text()):
            return commit
    return None


def revision_of(model: str) -> tuple[str, str]:
    """The repository of `owner/name` or `owner/name@revision`, and the revision of it to load."""
    repository, _, asked = model.partition("@")
    pinned = PINS[repository].commit if repository in PINS else None
    return repository, chosen(model) or asked or pinned or main_commit(repository) or "main"


def listing(repository: str, commit: str) -> dict[str, Entry] | None:
    """A commit's files. The client keeps this list from its first download on; old clients kept none."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        tree = json.loads((folder(repository) / f"trees/{commit}.json").read_bytes())
        if tree["format_version"] == 1:
            return {
                name: Entry(file["size"], file.get("lfs_sha256") or file["blob_id"])
                for name, file in tree["files"].items()
            }
    return None


def matching(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]


def present(repository: str, commit: str, patterns: Sequence[str]) -> list[Path]:
    snapshot = folder(repository) / "snapshots" / commit
    return sorted({path for pattern in patterns for path in snapshot.glob(pattern) if path.is_file()})


def lacking(repository: str, commit: str, patterns: Sequence[str]) -> dict[str, int] | None:
    """The sizes of the files that are absent or cut short, or None if the cache cannot tell."""
    if (listed := listing(repository, commit)) is None:
        # The weights are the last to arrive.
        needed = [pattern for pattern in patterns if "safetensors" in pattern] or patterns
        return {} if present(repository, commit, needed) else None
    snapshot = folder(repository) / "snapshots" / commit
    return {
        name: listed[name].size
        for name in matching(listed, patterns)
        if not (snapshot / name).is_file() or (snapshot / name).stat().st_size != listed[name].size
    }
