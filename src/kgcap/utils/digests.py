"""Short, stable fingerprints of values and files."""

import hashlib
import json
from pathlib import Path
from typing import Any

LARGEST_FILE_HASHED = 32 * 2**20


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_hash(path: Path, algorithm: str = "sha256") -> str:
    """Of the whole file, however large."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def file_stamp(path: Path) -> str:
    """Size and time of change, which cost no reading. Any other time counts as a change, an older one too."""
    status = path.stat()
    return f"{status.st_size}-{status.st_mtime_ns}"


def file_digest(path: Path) -> str:
    """A file's content where that is quick to read, else its stamp."""
    if path.stat().st_size > LARGEST_FILE_HASHED:
        return file_stamp(path)
    return file_hash(path)[:16]


def content_digest(path: Path) -> str:
    """Of a file, or of the stamps of all files in a folder."""
    if path.is_dir():
        files = (file for file in path.rglob("*") if file.is_file())
        return digest({str(file.relative_to(path)): file_stamp(file) for file in files})
    return file_digest(path)
