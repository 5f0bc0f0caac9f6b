"""The most that retrieval can add to each row of an experiment, and how much of it the row's model wrote.

It counts the scored clips' reference words that training has never, or one to five times, or else those of
`split.unseen`. Chance is as many words as a clip retrieves, drawn by how often all clips retrieve them.
Run it in the working folder, after the experiment.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from kgcap.config.files import read_config_files
from kgcap.config.schema import Recipe
from kgcap.data.clip_inputs import ClipInputs
from kgcap.data.words import split_words
from kgcap.evaluation.scoring.rare_words import training_counts
from kgcap.store.files import read_json
from kgcap.store.sources import Sources
from kgcap.training.examples import Examples
from kgcap.utils.home import HOME, RESOURCES
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.planning.study import PlannedRun, Study

RARE = 5  # times in the training captions, or fewer
HEADINGS = "Words", "In other inputs", "Retrieved alone", "By chance", "Written"


def words_in(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in split_words(text)}


def retrieved_and_other(inputs: ClipInputs, spoken_words: int) -> tuple[set[str], set[str]]:
    """The triples are what is retrieved or, without any, all remembered captions."""
    labels = inputs.regions.labels if inputs.regions else []
    other = words_in([*inputs.speech_around, *labels])
    other |= set(split_words(inputs.transcripts or "")[:spoken_words])
    remembered = words_in(inputs.memory.captions if inputs.memory else [])
    if inputs.knowledge is None:
        return remembered - other, other
    found = words_in(fact.far_end for label in labels for fact, _ in inputs.knowledge.get(label, []))
    return found - other - remembered, other | remembered


def rare_words(plan: Plan, run: PlannedRun) -> Iterator[tuple[str, list[bool]]]:
    """Each rare word of each clip: its band, and whether it counts under each heading."""
    examples, model = examples_of(plan, run), run.steps["model"]
    skipped = [read_json(Path(report), "skipped") for report in plan.layout(run).reports(model)]
    seen, chosen = training_counts(examples.data.annotated, skipped), words_in(run.settings.split.unseen)
    predictions = json.loads(Path(run.folder, "predictions.json").read_bytes())
    written = {entry["image_id"]: split_words(entry["caption"]) for entry in predictions}
    clips = examples.clips(run.settings.decoding.split)
    inputs = [retrieved_and_other(examples.inputs(clip), examples.captioner.spoken_words) for clip in clips]
    pool = Counter(word for retrieved, _ in inputs for word in sorted(retrieved))
    names, weights, random = list(pool), np.array(list(pool.values())), np.random.default_rng(0)
    for clip, (retrieved, other) in zip(clips, inputs, strict=True):
        # In this order, words come as if drawn one after another by their weight.
        drawn = (names[at] for at in np.argsort(random.exponential(size=len(names)) / weights))
        chance = {word for word, _ in zip((w for w in drawn if w not in other), retrieved, strict=False)}
        for word in words_in(clip.captions):
            if word in chosen if chosen else seen[word] <= RARE:
                band = "chosen" if chosen else f"1-{RARE}" if seen[word] else "never"
                yield band, [True, *(word in own for own in (other, retrieved, chance, written[clip.id]))]


def examples_of(plan: Plan, run: PlannedRun) -> Examples:
    layout, model = plan.layout(run), run.steps["model"]
    files = {name: [*map(Path, layout.files(step))] for name, step in model.needs.items()}
    sources = Sources.named(files | {"clips": layout.clips_of(model)})
    return Examples(sources, Recipe(**model.settings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configfile", type=Path)
    parser.add_argument("experiment")
    asked = parser.parse_args()
    study = Study(read_config_files([asked.configfile]), RESOURCES, str(asked.configfile))
    plan, folds = Plan(study, HOME), study.experiments[asked.experiment].folds or 1
    print(f"{'Row':16}{'Seen':8}", *HEADINGS, sep="  ")
    for row in (row for row in study.rows(asked.experiment) if row.runs):
        bands = defaultdict(list)
        for run in plan.require(row.runs[:folds]):
            for band, marks in rare_words(plan, run):
                bands[band].append(marks)
        for band, marks in sorted(bands.items()):
            cells = f"{len(marks):,}", *(f"{share:.1%}" for share in np.mean(marks, axis=0)[1:])
            print(f"{row.name:16}{band:8}", *map(str.rjust, cells, map(len, HEADINGS)), sep="  ")


if __name__ == "__main__":
    main()
