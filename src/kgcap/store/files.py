"""What every stored file has in common: a header, and a write that cannot be seen half done."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from kgcap.errors import KgcapError, explain_system_error
from kgcap.utils.digests import digest

FORMAT_VERSION = 1
HEADER_KEY = "kgcap"

Settings = Mapping[str, Any]


class Entries(dict[str, Any]):
    """An object of a stored file. Asking for a key that it lacks, at any depth, is an error that says so."""

    def __init__(self, path: Path, content: Settings, prefix: str = "") -> None:
        super().__init__(content)
        self._path, self._prefix = path, prefix

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            raise KgcapError(
                f"{self._path} lacks `{self._prefix}{key}`. Copy it again; if the workflow wrote it there, "
                "delete it, and `kgcap run` makes it again."
            )
        value = super().__getitem__(key)
        return Entries(self._path, value, f"{self._prefix}{key}.") if isinstance(value, dict) else value


def make_header(kind: str, settings: Settings) -> dict[str, Any]:
    return {"kind": kind, "format_version": FORMAT_VERSION, "settings": dict(settings)}


def check_header(path: Path, header: Settings | None, kind: str) -> dict[str, Any]:
    """Return the settings that made the file, if it holds `kind` in a format that this release reads."""
    if not header or header.get("kind") != kind:
        raise KgcapError(f"{path} is not a kgcap {kind} file. Give a file that the workflow wrote as one.")
    header = Entries(path, header, f"{HEADER_KEY}.")
    if header["format_version"] > FORMAT_VERSION:
        raise KgcapError(
            f"{path} has format version {header['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade kgcap."
        )
    return dict(header["settings"])


@contextmanager
def reading(path: Path, *failures: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about a missing or damaged stored file into one that names it."""
    failures += (OSError, ValueError)
    try:
        yield
    except failures as error:
        raise KgcapError(
            f"Cannot read {path}: {error}. Check the path; if the workflow wrote the file, "
            "delete it, and `kgcap run` makes it again."
        ) from error


@contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """Name the file and the remedy if its disk is full or forbidden."""
    try:
        yield
    except Exception as error:
        if message := explain_system_error(error, path):
            raise KgcapError(message) from error
        raise


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name that becomes `path` when the block ends without an error.

    The name is fixed because each file has one writer, so a retry overwrites what a killed job left.
    """
    partial = path.with_name(
        f".{path.name if len(os.fsencode(path.name)) < 200 else digest(path.name)}.partial"
    )
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield partial
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """The same for a folder. The earlier one is deleted only when the new one is in its place."""
    partial, earlier = (path.with_name(f".{path.name}.{end}") for end in ("partial", "earlier"))
    try:
        with writing(path):
            if earlier.exists() and not path.exists():  # after a kill between the two renames
                earlier.rename(path)
            for left in filter(Path.exists, [partial, earlier]):
                shutil.rmtree(left)
            partial.mkdir(parents=True)
        yield partial
        with writing(path):
            if path.exists():
                path.rename(earlier)
            try:
                partial.rename(path)
            except OSError:
                with suppress(OSError):
                    earlier.rename(path)
                raise
        shutil.rmtree(earlier, ignore_errors=True)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def write_plain_json(path: Path, content: Any) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def write_json(path: Path, kind: str, settings: Settings, content: Mapping[str, Any]) -> None:
    write_plain_json(path, {**content, HEADER_KEY: make_header(kind, settings)})


def read_json(path: Path, kind: str) -> dict[str, Any]:
    with reading(path):
        content = json.loads(path.read_bytes())
    check_header(path, content.pop(HEADER_KEY, None) if isinstance(content, dict) else None, kind)
    return dict(content)
