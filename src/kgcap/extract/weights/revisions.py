"""Which commit of each hub model a process loads. Detectron2's environment imports this, without the client.

A model goes by its repository, or by `repository@revision` where the configuration chooses a revision, so
that a run can read two revisions of one repository.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

COMMIT = re.compile("[0-9a-f]{40}")
_IN_SNAPSHOT = re.compile(rf".*/models--([^/]+)/snapshots/({COMMIT.pattern})/(.+)")

_of_process: dict[str, str] = {}
_of_block: ContextVar[Mapping[str, str]] = ContextVar("revisions", default=_of_process)


class HubFile(NamedTuple):
    repository: str
    commit: str
    name: str


def use(revisions: Mapping[str, str]) -> None:
    """From now on this process loads exactly these commits, whatever is pinned."""
    _of_process.clear()
    _of_process.update(revisions)


@contextmanager
def using(revisions: Mapping[str, str]) -> Iterator[None]:
    """These in place of the process's, for one block of one thread."""
    before = _of_block.set(revisions)
    try:
        yield
    finally:
        _of_block.reset(before)


def chosen(model: str) -> str | None:
    return _of_block.get().get(model)


def hub_file(path: str | Path) -> HubFile | None:
    """What a path in the hub client's cache says of its file."""
    found = _IN_SNAPSHOT.fullmatch(Path(path).as_posix())
    return HubFile(found[1].replace("--", "/"), found[2], found[3]) if found else None


def of_files(model: str, files: Iterable[str | Path]) -> dict[str, str]:
    """Of the files that were fetched for a model, which is named as in the configuration."""
    suffix = "".join(model.partition("@")[1:])
    return {file.repository + suffix: file.commit for file in map(hub_file, files) if file}


def kept_beside(receipt: Path) -> Path:
    """A copy of a receipt's commits, which outlives it."""
    return receipt.parent / "revisions" / receipt.name


def of_receipts(paths: Iterable[Path]) -> dict[str, str]:
    """The commits that `fetch_model` recorded. Other receipts, and lost or damaged ones, add nothing."""
    revisions: dict[str, str] = {}
    for path in paths:
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            receipt = json.loads(Path(path).read_bytes())
            # The first release's receipts name the commit only in their paths.
            held = receipt.get("revisions") or of_files(
                receipt["kgcap"]["settings"]["model"], receipt["sha256"]
            )
            revisions |= {model: commit for model, commit in held.items() if COMMIT.fullmatch(commit)}
    return revisions
