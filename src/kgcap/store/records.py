"""The record of how a job's results were made. It lies in `.records/` of their dataset, run or experiment."""

import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from kgcap.store.files import HEADER_KEY, check_header, write_json

FOLDER = ".records"


@dataclass(frozen=True)
class Record:
    """Files are named from the folder that holds `.records/`, so that it can be moved."""

    parameters: dict[str, str]  # a digest of each setting and of the user's files
    defaults: dict[str, Any]  # the settings that are in no key, as they were at their defaults
    edits: dict[str, str]  # the digest of each file of its code that was not as released
    corrections: list[str]  # those of later releases that the code had
    inputs: dict[str, str]  # the SHA-256 of each
    outputs: dict[str, str]
    revisions: dict[str, str]  # of the hub's models behind it, at any depth


def home_of(output: Path) -> Path:
    """Such as results/runs/<name>, for a path from the working folder."""
    return Path(*output.parent.parts[:3])


def name_in(home: Path, file: Path) -> str:
    return os.path.relpath(file, home)


def file_in(home: Path, name: str) -> Path:
    return Path(os.path.normpath(home / name))


def record_path(output: Path) -> Path:
    """A job's record is named after its first output."""
    home = home_of(output)
    return home / FOLDER / f"{output.relative_to(home)}.record"


def stamps_path(output: Path) -> Path:
    """Of the videos behind an extracted shard."""
    return record_path(output).with_suffix(".videos.record")


def write_record(output: Path, record: Record) -> None:
    write_json(record_path(output), "record", {}, asdict(record))


def read_record(output: Path) -> Record | None:
    """One that is lost or damaged vouches for nothing."""
    path = record_path(output)
    try:
        content = json.loads(path.read_bytes())
        record = Record(**{field.name: content[field.name] for field in fields(Record)})
        if content[HEADER_KEY]["kind"] != "record":
            return None
        check_header(path, content[HEADER_KEY], "record")
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
    return record


def revisions_of(records: Iterable[Record | None]) -> dict[str, str]:
    return dict(sorted(pair for record in records if record for pair in record.revisions.items()))
