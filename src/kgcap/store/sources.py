"""The stored files that a later stage reads."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self


@dataclass(frozen=True)
class Sources:
    """A list is empty where the run's switches leave that stage out."""

    clips: Path
    appearance: list[Path] = field(default_factory=list)
    motion: list[Path] = field(default_factory=list)
    dense_frames: list[Path] = field(default_factory=list)
    backbone: list[Path] = field(default_factory=list)
    concepts: list[Path] = field(default_factory=list)
    regions: list[Path] = field(default_factory=list)
    transcripts: list[Path] = field(default_factory=list)
    general_graph: list[Path] = field(default_factory=list)
    specific_graph: list[Path] = field(default_factory=list)
    knowledge: list[Path] = field(default_factory=list)
    words: list[Path] = field(default_factory=list)

    @classmethod
    def named(cls, inputs: Any) -> Self:
        """From a job's named inputs."""
        lists = ([Path(file) for file in inputs.get(stage.name, [])] for stage in fields(cls)[1:])
        return cls(Path(inputs.get("clips")), *lists)

    def files(self) -> list[Path]:
        return [self.clips, *(file for stage in fields(self)[1:] for file in getattr(self, stage.name))]
