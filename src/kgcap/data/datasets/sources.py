"""Annotation files as they come: JSON, a zip around one JSON file, or text."""

import json
import zipfile
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints, TypeAdapter, ValidationError

from kgcap.data.delimited import line_error, reading_text
from kgcap.errors import KgcapError

MAX_BYTES = 256 << 20  # unpacked; the largest official file has 16 MB
MAX_DEPTH = 32

T = TypeVar("T")
Text = Annotated[str, StringConstraints(strip_whitespace=True)]
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1),
    BeforeValidator(lambda name: int(name) if isinstance(name, float) and name.is_integer() else name),
]


class Shape(BaseModel):
    """A part of a JSON annotation file. Keys that it does not declare are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True, allow_inf_nan=False)


class Source:
    """One annotation file, parsed at most once however many readers look at it."""

    def __init__(self, path: Path) -> None:
        with reading_text(path), path.open("rb") as file:
            _check_size(path, path.stat().st_size)
            start = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
        self.path = path
        suffix = path.suffix.lower()
        self.is_json = suffix in (".json", ".zip") or (
            suffix not in (".csv", ".tsv") and start.startswith((b"{", b"[", b"PK\x03\x04"))
        )

    @cached_property
    def json(self) -> Any:
        return load_json(self.path)

    def has_keys(self, *keys: str) -> bool:
        return self.is_json and isinstance(self.json, dict) and all(key in self.json for key in keys)

    def first_value(self, container: type) -> Any:
        """The first entry of a file that is one JSON `container` (dict or list), or else None."""
        if not self.is_json or not isinstance(self.json, container):
            return None
        content: Any = self.json
        return next(iter(content.values() if container is dict else content), None)

    def parse(self, shape: type[T], title: str) -> T:
        try:
            return TypeAdapter(shape).validate_python(self.json)
        except ValidationError as error:
            raise KgcapError(
                f"{self.path} is not in the {title} format {first_mismatch(error)}. "
                "Correct that entry, or name the file's real format."
            ) from error


def first_mismatch(error: ValidationError) -> str:
    """Where JSON first departs from the expected shape, and how."""
    first = error.errors(include_url=False)[0]
    place = "/".join(map(str, first["loc"])) or "the top level"
    complaint = "Input should be an object" if first["type"] == "model_type" else first["msg"]
    return f"at {place}: {complaint}, found {first['input']!r:.80}"


def load_json(path: Path) -> Any:
    """Parse a UTF-8 JSON file, or the only JSON file in a zip. A key given twice is an error."""
    with reading_text(path):
        _check_size(path, path.stat().st_size)
        data = path.read_bytes()
        text = (_unzip(path) if data.startswith(b"PK\x03\x04") else data).decode("utf-8-sig")
    too_deep = f"{path} is nested over {MAX_DEPTH} levels deep. Give an annotation or prediction file."
    try:
        content = json.loads(text, object_pairs_hook=_unique_keys)
    except json.JSONDecodeError as error:
        near = text[max(error.pos - 20, 0) : error.pos + 20]
        raise line_error(
            path,
            error.lineno,
            f"not valid JSON near {near!r} (column {error.colno}: {error.msg}). "
            "Correct it there, download the file again if it is cut short, or check the format named for it.",
        ) from error
    except ValueError as error:
        raise KgcapError(f"{path}: {error}") from error
    except RecursionError as error:
        raise KgcapError(too_deep) from error
    level = [content] if isinstance(content, dict | list) else []
    for _ in range(MAX_DEPTH):
        children = (child for item in level for child in (item.values() if isinstance(item, dict) else item))
        level = [child for child in children if isinstance(child, (dict, list))]
    if level:
        raise KgcapError(too_deep)
    return content


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    if len(content) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key {key!r} is given twice in one object. Merge the two or remove one.")
    return content


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise KgcapError(f"{path} holds over {MAX_BYTES >> 20} MB. Divide it into several files.")


def _unzip(path: Path) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [
                member
                for member in archive.infolist()
                if member.filename.lower().endswith(".json")
                and not Path(member.filename).name.startswith(".")
            ]
            if len(members) != 1:
                raise KgcapError(
                    f"{path} is an archive with {len(members)} JSON files, not one. Unpack it and give the "
                    'annotation file; if it is a spreadsheet, save it as "CSV UTF-8".'
                )
            _check_size(path, members[0].file_size)
            with archive.open(members[0]) as file:
                return file.read(MAX_BYTES + 1)
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise KgcapError(f"Cannot unpack {path}: {error}. Download it again, or unpack it first.") from error
