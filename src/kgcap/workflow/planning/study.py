"""Every run that a configuration can ask for: its own `runs`, and the rows of all experiments.

An experiment's run is named after a digest of its settings, so rows that agree share it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from kgcap.config.captioners import SPECS
from kgcap.config.experiment_files import read_experiments
from kgcap.config.experiments import Experiment, Options
from kgcap.config.keys import keyed
from kgcap.config.loader import Layer, Loader
from kgcap.config.messages import explain, invalid, unknown
from kgcap.config.schema import Config, Dataset, Run
from kgcap.errors import KgcapError
from kgcap.utils.digests import digest
from kgcap.workflow.planning.inputs import steps_of
from kgcap.workflow.planning.layout import RUN
from kgcap.workflow.planning.steps import Step


@dataclass
class PlannedRun:
    name: str
    dataset: Dataset
    settings: Run
    trained_by: str  # the run that holds its model: itself, unless they differ in decoding alone

    @cached_property
    def steps(self) -> dict[str, Step]:
        return steps_of(self.settings)

    @property
    def folder(self) -> str:
        return RUN.format(key=self.name)

    @property
    def model(self) -> str:
        return f"{RUN.format(key=self.trained_by)}/model"

    @property
    def division(self) -> str:
        """Names its own splits, if it has any."""
        return step.key if (step := self.steps.get("split")) else ""

    @property
    def min_count(self) -> int:
        """How often training must have a word for it to be in the vocabulary."""
        return self.settings.words.min_count if "words" in self.steps else 1


@dataclass
class PlannedRow:
    """A row of an experiment, at one value of its sweep."""

    name: str
    dataset: str | None  # as the experiment names it
    value: Any
    swept: Layer  # the value, as a change of settings
    settings: Run | None = None  # a run that it shares may differ in keys that have no effect
    runs: list[str] = field(default_factory=list)  # by seed, then by fold
    why_not: str = ""  # why it has no runs
    stand_in: PlannedRun | None = None  # for a row of given predictions: never run, but it names the data


class Study:
    def __init__(self, typed: Mapping[str, Any], resources: Path, source: str) -> None:
        self.presets = resources / "presets"
        self._loader = loader = Loader(typed, self.presets, source)
        self.preset = loader.preset
        self.downloads = str(typed.get("downloads", Config.model_fields["downloads"].default))
        try:
            self.options = Options(
                **{key: typed[key] for key in Options.model_fields if typed.get(key) is not None}
            )
        except ValidationError as error:
            raise invalid(source, [explain(detail, detail["loc"]) for detail in error.errors()]) from None
        self.datasets: dict[str, Dataset] = {}
        self.runs: dict[str, PlannedRun] = {}
        self._alike: dict[tuple[str, str], dict[str, str]] = {}  # runs by dataset and model, then by decoding

        if typed.get("dataset") or typed.get("runs") or not loader.named("datasets"):
            own = loader.own_runs()
            for name, run in own.runs.items():
                self._add(PlannedRun(name, own.dataset, run, name))
        self.own, self.named = list(self.runs), bool(loader.named("runs"))
        # Every configuration without `runs` has one of the same name, so a table must not rest on it.
        if not self.named:
            self._alike.clear()

        self.builtin, self.experiments = read_experiments(
            resources / "experiments", loader.named("experiments"), source
        )
        self._rows: dict[str, list[PlannedRow] | KgcapError] = {}
        self._check_dataset_names()
        for name, experiment in self.experiments.items():
            try:
                self._rows[name] = list(self._plan(name, experiment))
            except KgcapError as error:  # a table that does not fit this configuration stops no other target
                self._rows[name] = error

    @property
    def keeps_frames(self) -> bool:
        return any(dataset.keep_frames for dataset in self.datasets.values())

    @property
    def published(self) -> list[str]:
        """The experiments that come from a paper."""
        return [name for name, experiment in self.experiments.items() if experiment.source]

    @property
    def default_runs(self) -> list[str]:
        """What a stage's target serves: the file's `runs`, or without a `dataset` those of the papers."""
        return self.own or [run for name in self.published for row in self.rows(name) for run in row.runs]

    def fits(self, experiment: str) -> bool:
        return not isinstance(self._rows[experiment], KgcapError)

    def rows(self, experiment: str) -> list[PlannedRow]:
        if isinstance(rows := self._rows[experiment], KgcapError):
            raise rows
        return rows

    def configuration(self, run: str) -> dict[str, Any]:
        """One that makes this run alone, with every value spelt out."""
        planned = self.runs[run]
        return {
            "preset": self.preset,
            "dataset": planned.dataset.model_dump(),
            "runs": {run: planned.settings.model_dump()},
        }

    def _check_dataset_names(self) -> None:
        used = {
            row.dataset or each.dataset for each in self.experiments.values() for row in each.rows.values()
        }
        known = sorted(filter(None, used))
        if others := [name for name in self._loader.named("datasets") if name not in known]:
            raise invalid(
                self._loader.source, [f"datasets.{name}: {unknown(name, known)}" for name in others]
            )

    def _find_dataset(self, name: str | None) -> tuple[Layer, Layer] | None:
        """The `dataset` section that serves as the one named, and the changes that go with it."""
        own, entry = self._loader.typed.get("dataset"), self._loader.named("datasets").get(name or "")
        if entry is None:
            return (own, {}) if own and name in (None, own.get("format"), own.get("name")) else None
        if entry.get("dataset") or not own:
            return {"name": name, "format": name, **(entry.get("dataset") or {})}, entry
        return own, entry

    def _plan(self, title: str, experiment: Experiment) -> Iterator[PlannedRow]:
        sweep = experiment.sweep
        section, _, key = (sweep.key if sweep else "").partition(".")
        for value in dict.fromkeys(sweep.values) if sweep else [None]:
            for name, given in experiment.rows.items():
                swept = {section: {key: value}} if sweep else {}
                row = PlannedRow(name, given.dataset or experiment.dataset, value, swept)
                if experiment.only is not None and name not in experiment.only:
                    row.why_not = "left out by `only`"
                elif not (found := self._find_dataset(row.dataset)):
                    wanted = f"datasets.{row.dataset}" if row.dataset else "dataset"
                    row.why_not = f"the configuration has no `{wanted}`"
                elif given.predictions:
                    dataset, settings, _ = self._load(title, row, *found)
                    self._check_dataset(dataset)
                    row.stand_in = PlannedRun(name, dataset, settings, name)
                else:
                    dataset, row.settings, usual = self._load(title, row, *found)
                    seeded = experiment.kind == "scores" and SPECS[usual.captioner.backend].trains
                    seeds, folds = experiment.seeds or self.options.seeds, experiment.folds
                    for offset, fold in product(range(seeds if seeded else 1), range(1, (folds or 1) + 1)):
                        own = [_in_fold(run, fold) if folds else run for run in (usual, row.settings)]
                        self._share(dataset, own[0], offset)  # holds the model, whichever row comes first
                        row.runs.append(self._share(dataset, own[1], offset))
                yield row

    def _load(self, title: str, row: PlannedRow, dataset: Layer, entry: Layer) -> tuple[Dataset, Run, Run]:
        """The row's dataset and run, and that run with the file's `decoding`."""
        experiment = self.experiments[title]
        changes = [experiment.changes, experiment.rows[row.name].model_extra or {}, row.swept]
        if experiment.folds:
            entry = {**entry, "decoding": {**(entry.get("decoding") or {}), "split": "test"}}
            changes.append({"split": {"folds": experiment.folds, "fold": 1}})
        under, at = [experiment.paper] if self.preset == "paper" else [], f"experiments.{title}.rows"
        try:
            config = usual = self._loader.load(dataset, {row.name: [entry, *changes]}, under, at)
        except KgcapError:
            # If the dataset's entry fails alone, the mistake is there.
            self._loader.load(dataset, {row.dataset or row.name: [entry]}, under, "datasets")
            raise
        if any("decoding" in layer for layer in changes):
            others = [{**layer, "decoding": {}} for layer in changes]
            usual = self._loader.load(dataset, {row.name: [entry, *others]}, under, at)
        return config.dataset, config.runs[row.name], usual.runs[row.name]

    def _share(self, dataset: Dataset, run: Run, offset: int) -> str:
        """The name of the run with these settings, which is added if there is none."""
        family, seed = digest(steps_of(_seeded(run, 0))["model"].key)[:8], run.training.seed + offset
        run = _seeded(run, seed)
        name = f"{dataset.name}-{run.captioner.backend}-{family}-seed{seed}"
        planned = PlannedRun(name, dataset, run, name)
        self._check_dataset(dataset)
        alike, decoding = self._alike.get((dataset.name, planned.steps["model"].key), {}), _decoding(run)
        if decoding in alike:
            return alike[decoding]
        if alike:
            planned.name, planned.trained_by = f"{name}-{decoding}", next(iter(alike.values()))
        self._add(planned)
        return planned.name

    def _add(self, planned: PlannedRun) -> None:
        self._check_dataset(planned.dataset)
        self.runs[planned.name] = planned
        alike = self._alike.setdefault((planned.dataset.name, planned.steps["model"].key), {})
        alike.setdefault(_decoding(planned.settings), planned.name)

    def _check_dataset(self, dataset: Dataset) -> None:
        if self.datasets.setdefault(dataset.name, dataset) != dataset:
            problem = (
                f"datasets: two different ones are named {dataset.name}. Give each its own `dataset.name`."
            )
            raise invalid(self._loader.source, [problem])


def _seeded(run: Run, seed: int) -> Run:
    return run.model_copy(update={"training": run.training.model_copy(update={"seed": seed})})


def _in_fold(run: Run, fold: int) -> Run:
    return run.model_copy(update={"split": run.split.model_copy(update={"fold": fold})})


def _decoding(run: Run) -> str:
    return digest(keyed("decoding", run.decoding.model_dump()))[:4]
