"""Figures that run a trained CAT: hidden pictures and other concepts (6 and 7), and concepts' weights (9)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cache, partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from kgcap.config.experiments import Example
from kgcap.errors import KgcapError
from kgcap.evaluation.experiments.comparison import Outcome
from kgcap.evaluation.experiments.evidence import Evidence, Shot
from kgcap.evaluation.experiments.examples import FRAMES, chosen_clips, clip_heading
from kgcap.evaluation.experiments.page import LABEL_WIDTH, MARGIN, Page
from kgcap.evaluation.experiments.tasks import ExperimentTask, RunFiles
from kgcap.inference.new_video import cover
from kgcap.inference.probe import CatProbe, Concept
from kgcap.store.clips import Clip
from kgcap.store.files import read_json

WORDS_SHOWN = 6
WEIGHTS = {
    "graph_weight": "graph, region D",
    "from_concepts": "attention of concepts",
    "from_words": "attention of words",
}


def concept_probes(task: ExperimentTask, page: Page) -> Outcome:
    outcome = Outcome()
    for run, clip, example, caption in _subjects(task, page):
        raw = caption()
        hidden = caption(black_out=example.black_out)
        true, fake, swaps = _given_concepts(run, clip, example, [concept.word for concept in raw.concepts])
        shots = Evidence([run]).shots(clip, 2)
        covered = [
            Shot(picture, None, [])
            for picture in cover([shot.picture.copy() for shot in shots], example.black_out)
        ]
        page.entry("Concepts", "Whole video", "With a part hidden")
        page.strip([*shots, *covered], 2 * len(shots), MARGIN + LABEL_WIDTH)
        results = {"predicted": (raw, hidden)}
        for name, words in ("of the references", true), (f"fake: {swaps}", fake):
            results[name] = caption(concepts=words), caption(concepts=words, black_out=example.black_out)
        for name, pair in results.items():
            page.entry(name, *(f"{result.caption}\n[{_first_words(result.concepts)}]" for result in pair))
            outcome.shown += [
                {"clip": clip.id, "given": name, "black_out": box, "caption": result.caption}
                | {"concepts": [concept.word for concept in result.concepts]}
                for box, result in zip((None, example.black_out), pair, strict=True)
            ]
    return outcome


def concept_weights(task: ExperimentTask, page: Page) -> Outcome:
    outcome = Outcome()
    for run, clip, _, caption in _subjects(task, page):
        result = caption()
        page.strip(Evidence([run]).shots(clip, FRAMES), FRAMES)
        page.entry("Caption", result.caption)
        page.chart(0.9, partial(_heat_map, concepts=result.concepts), below=0.7, left=MARGIN + LABEL_WIDTH)
        outcome.shown.append({"clip": clip.id, **asdict(result)})
    return outcome


def _subjects(task: ExperimentTask, page: Page) -> Iterator[tuple[RunFiles, Clip, Example, Any]]:
    """Each clip with each row's model, as a function that captions it."""
    load = cache(CatProbe)
    for entries, clip, example in chosen_clips(task):
        for entry in entries:
            run = entry.runs[0]
            clip_heading(page, [entry], clip)
            if len(entries) > 1:
                page.text(entry.labels[0])
            video = task.videos[run.dataset][clip.video]
            yield (
                run,
                clip,
                example,
                partial(load(run.model).caption, video, start=clip.start, end=clip.end, beam=run.beam),
            )


def _given_concepts(
    run: RunFiles, clip: Clip, example: Example, predicted: Sequence[str]
) -> tuple[list[str], list[str], str]:
    """The references' concepts, those that the parser also names first, and the same with some replaced.

    Unless `replace` says otherwise, the first gives way to the most frequent concept that is not the clip's.
    """
    statistics = read_json(run.stages["concepts"][0], "concept statistics")
    known = [word for word, _ in statistics["frequent"]]
    own = set(statistics["references"][clip.id])
    true = [word for word in dict.fromkeys([*predicted, *known]) if word in own][: len(predicted)]
    other = [word for word in known if word not in own and word not in predicted] or [
        word for word in known if word not in own
    ]
    swaps = example.replace or dict(zip(true[:1], other[:1], strict=False))
    if absent := sorted(swaps.keys() - set(true)):
        raise KgcapError(f"{clip.id} has no concept {absent[0]} to `replace`. Choose from {', '.join(true)}.")
    wording = ", ".join(f"{new} for {old}" for old, new in swaps.items()) or "nothing to replace"
    return true, [swaps.get(word, word) for word in true], wording


def _first_words(concepts: Sequence[Concept]) -> str:
    return ", ".join(
        [concept.word for concept in concepts[:WORDS_SHOWN]] + ["..."] * (len(concepts) > WORDS_SHOWN)
    )


def _heat_map(axes: Axes, concepts: Sequence[Concept]) -> None:
    lines: Mapping[str, Any] = {
        label: np.array([getattr(concept, name) for concept in concepts], float)
        for name, label in WEIGHTS.items()
    }
    scaled = [(line - line.min()) / (np.ptp(line) or 1) for line in lines.values()]
    image = axes.imshow(scaled, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set_yticks(range(len(lines)), list(lines))
    axes.set_xticks(range(len(concepts)), [concept.word for concept in concepts], rotation=45, ha="right")
    axes.figure.colorbar(image, ax=axes, fraction=0.04, pad=0.015, aspect=8, ticks=[0, 1])
