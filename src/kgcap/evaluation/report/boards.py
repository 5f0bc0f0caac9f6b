"""A board: the systems that were scored against the same references, and so can be ranked."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from kgcap.evaluation.experiments.evidence import predictions
from kgcap.evaluation.experiments.tasks import RunFiles
from kgcap.evaluation.report.task import ReportTask, Setup
from kgcap.metrics import cider
from kgcap.metrics.ngrams import count_ngrams
from kgcap.metrics.ptb import tokenize_all
from kgcap.store.clips import Clip, read_clips
from kgcap.store.files import read_json


@dataclass(frozen=True)
class Output:
    """Of one run, or one file of predictions."""

    id: str
    label: str
    record: Mapping[str, Any]  # its scores
    captions: Mapping[str, str]  # by clip
    ciders: Mapping[str, float]
    concepts: Mapping[str, str] = field(default_factory=dict)
    files: RunFiles | None = None
    words: Mapping[str, list[dict[str, Any]]] = field(default_factory=dict)


@dataclass(frozen=True)
class System:
    name: str
    outputs: list[Output]  # by seed
    settings: Sequence[str] = ()
    aliases: Sequence[str] = ()


@dataclass(frozen=True)
class Board:
    title: str
    systems: list[System]
    clips: list[Clip]  # all that were to be captioned
    unit: str = "clip"

    @property
    def outputs(self) -> list[Output]:
        return [output for system in self.systems for output in system.outputs]


def run_boards(task: ReportTask) -> list[Board]:
    """One for each dataset and split."""
    alike: dict[str, list[Setup]] = defaultdict(list)
    for setup in task.setups:
        run = setup.runs[0]
        alike[f"{run.dataset}, {run.split} split" + f" of {run.division}" * bool(run.division)].append(setup)
    return [_board(title, setups) for title, setups in alike.items()]


def _board(title: str, setups: Sequence[Setup]) -> Board:
    first = setups[0].runs[0]
    clips = [clip for clip in read_clips(first.clips) if clip.split == first.split and clip.captions]
    tokens = iter(tokenize_all([caption for clip in clips for caption in clip.captions]))
    references = {clip.id: list(islice(tokens, len(clip.captions))) for clip in clips}
    systems = [
        System(
            setup.name,
            [_output(setup, run, references) for run in setup.runs],
            setup.settings,
            setup.aliases,
        )
        for setup in setups
    ]
    return Board(title, systems, clips)


def _output(setup: Setup, run: RunFiles, references: Mapping[str, list[list[str]]]) -> Output:
    written, record = predictions(run), read_json(run.folder / "scores.json", "scores")
    captions = {name: written[name]["caption"] for name in references if name in written}
    corpus = count_ngrams(tokenize_all(list(captions.values())), [references[name] for name in captions])
    seed = read_json(run.folder / "run.json", "run")["seed"]
    return Output(
        run.name,
        setup.name + f", seed {seed}" * (len(setup.runs) > 1),
        record,
        captions,
        dict(zip(captions, (100 * cider.statistics(corpus)).tolist(), strict=True)),
        {name: ", ".join(entry["concepts"]) for name, entry in written.items() if entry.get("concepts")},
        run,
        {name: entry["words"] for name, entry in written.items() if entry.get("words")},
    )
