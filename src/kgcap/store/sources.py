"""The stored files that a later stage reads."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from kgcap.config.captioners import NEW_STAGES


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
    added_text: list[Path] = field(default_factory=list)
    memory: list[Path] = field(default_factory=list)
    new: dict[str, list[Path]] = field(default_factory=dict)  # the inputs that captioners bring, by name

    @classmethod
    def named(cls, inputs: Any) -> Self:
        """From a job's named inputs."""

        def paths(stage: str) -> list[Path]:
            return [Path(file) for file in inputs.get(stage, [])]

        new = {name: paths(name) for name in NEW_STAGES if paths(name)}
        return cls(
            Path(inputs.get("clips")), **{own.name: paths(own.name) for own in fields(cls)[1:-1]}, new=new
        )

    def by_stage(self) -> dict[str, list[Path]]:
        """Of the stages that are used."""
        stages = {own.name: getattr(self, own.name) for own in fields(self)[1:-1]} | self.new
        return {stage: files for stage, files in stages.items() if files}

    def files(self) -> list[Path]:
        return [self.clips, *(file for files in self.by_stage().values() for file in files)]
