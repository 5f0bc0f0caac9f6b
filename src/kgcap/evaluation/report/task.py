"""What the planning hands to the report's job."""

from dataclasses import dataclass
from pathlib import Path

from kgcap.evaluation.experiments.tasks import RunFiles


@dataclass(frozen=True)
class Setup:
    """Runs that differ in their seed alone."""

    name: str
    settings: list[str]  # those that tell it from the others
    aliases: list[str]  # its other names, as a run or as a row of an experiment
    runs: list[RunFiles]


@dataclass(frozen=True)
class ReportTask:
    setups: list[Setup]
    groups: dict[str, dict[str, list[RunFiles]]]  # the runs of each row of each chart of learning curves
    experiments: list[Path]  # their folders
    unmade: list[str]  # the user's own experiments that have no result yet
    usage: dict[str, list[Path]]  # the logs of each dataset's jobs
    skipped: dict[str, list[Path]]
    clips: int
    frames: int

    @property
    def runs(self) -> list[RunFiles]:
        return [run for setup in self.setups for run in setup.runs]
