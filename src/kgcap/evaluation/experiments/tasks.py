"""What the planning hands to the job of an experiment or of the report."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kgcap.config.experiments import Experiment


@dataclass(frozen=True)
class RunFiles:
    name: str
    dataset: str  # its name in the configuration
    format: str
    split: str  # that is scored
    beam: int
    folder: Path
    model: Path
    clips: Path
    stages: dict[str, list[Path]]  # those that a person can look at
    division: str = field(default="", repr=False)  # names the run's own splits, which `clips` tells too


@dataclass(frozen=True)
class GivenPredictions:
    """Another system's captions for one of the configuration's datasets."""

    path: Path
    dataset: str
    format: str
    split: str
    clips: Path
    min_count: int  # as for a run, so that both count the same words as rare


@dataclass(frozen=True)
class Entry:
    """A row of an experiment, at one value of its sweep."""

    name: str
    labels: list[str]
    dataset: str | None  # as the experiment names it
    value: Any
    published: list[float | None]
    against: list[str]
    runs: list[RunFiles]  # by seed, then by fold
    why_not: str  # why it has no runs
    departures: dict[str, list[str]]  # from the preset `paper`, by kind
    given: GivenPredictions | None = None  # in place of runs

    @property
    def data(self) -> RunFiles | GivenPredictions:
        """For the dataset, its clips and the split."""
        return self.given or self.runs[0]

    @property
    def title(self) -> str:
        return self.name if self.value is None else f"{self.name} at {self.value}"


@dataclass(frozen=True)
class ExperimentTask:
    name: str
    experiment: Experiment
    entries: list[Entry]
    videos: dict[str, dict[str, Path]] = field(default_factory=dict, repr=False)  # by dataset, for a probe
    supplied: bool = True  # whether it is a file in resources/experiments

    @property
    def reproduces(self) -> bool:
        """Whether it is a paper's table or figure, and so has a setting to depart from."""
        return self.supplied and bool(self.experiment.source)

    @property
    def scored(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.runs or entry.given]

    @property
    def left_out(self) -> list[Entry]:
        return [entry for entry in self.entries if not (entry.runs or entry.given)]

    @property
    def ran(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.runs]

    @property
    def title(self) -> str:
        return self.experiment.title or self.name
