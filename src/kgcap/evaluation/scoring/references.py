"""Reference files: any annotation format, or the workflow's table of clips."""

from dataclasses import dataclass, field
from pathlib import Path

from kgcap.data.datasets.readers import read_annotations
from kgcap.store.clips import Clip, read_reference_sets


@dataclass(frozen=True)
class ReferenceSet:
    path: Path
    clips: list[Clip]
    problems: list[str] = field(default_factory=list)
    format: str | None = None


def read_references(path: Path, level: str, format: str | None = None) -> list[ReferenceSet]:
    if path.suffix.lower() == ".parquet":
        sets = read_reference_sets(path)
        return [ReferenceSet(path, clips) for clips in (sets[:1] if level == "micro" else sets)]
    annotations = read_annotations(path, format)
    return [ReferenceSet(path, annotations.clips, annotations.problems, annotations.format)]
