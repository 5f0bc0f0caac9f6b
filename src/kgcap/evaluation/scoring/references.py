"""Reference files: any annotation format, or the workflow's table of clips."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kgcap.data.datasets.readers import read_annotations
from kgcap.data.datasets.sources import Source
from kgcap.store.clips import Clip, read_reference_sets


@dataclass(frozen=True)
class ReferenceSet:
    path: Path
    clips: list[Clip]
    problems: list[str] = field(default_factory=list)
    format: str | None = None


class InMemory(Source):
    """What a JSON file would hold, under a name for messages."""

    def __init__(self, name: str, content: Any) -> None:
        self.path, self.is_json, self.json = Path(name), True, content


def read_references(path: Path | InMemory, level: str, format: str | None = None) -> list[ReferenceSet]:
    if isinstance(path, Path) and path.suffix.lower() == ".parquet":
        sets = read_reference_sets(path)
        return [ReferenceSet(path, clips) for clips in (sets[:1] if level == "micro" else sets)]
    annotations = read_annotations(path, format)
    name = path if isinstance(path, Path) else path.path
    return [ReferenceSet(name, annotations.clips, annotations.problems, annotations.format)]
