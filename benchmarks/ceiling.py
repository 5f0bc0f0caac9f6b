"""The most that retrieval can add to each row of an experiment, whatever the model.

Of a clip's rare reference words, it counts those that are retrieved and in no other input. Chance is as many
words, drawn by how often all clips retrieve them. Run it in the working folder, after the experiment.
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from kgcap.config.files import read_config_files
from kgcap.config.schema import Recipe
from kgcap.data.clip_inputs import ClipInputs
from kgcap.data.words import split_words
from kgcap.evaluation.scoring.rare_words import training_counts
from kgcap.store.sources import Sources
from kgcap.training.examples import Examples
from kgcap.utils.home import HOME, RESOURCES
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.planning.study import PlannedRun, Study

RARE = 5  # times in the training captions, or fewer
HEADINGS = "Row", "Retrieves", "Rare words", "In other inputs", "Retrieved alone", "By chance", "Words a clip"


def words_in(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in split_words(text)}


def retrieved_and_other(inputs: ClipInputs) -> tuple[set[str], set[str]]:
    """The triples are what is retrieved or, without any, all remembered captions."""
    labels = inputs.regions.labels if inputs.regions else []
    other = words_in([inputs.transcripts or "", *inputs.speech_around, *labels])
    remembered = words_in(inputs.memory.captions if inputs.memory else [])
    if inputs.knowledge is None:
        return remembered - other, other
    found = words_in(fact.far_end for label in labels for fact, _ in inputs.knowledge.get(label, []))
    return found - other - remembered, other | remembered


def count(examples: Examples, split: str) -> np.ndarray:
    """Rare words, those in other inputs, retrieved alone and drawn by chance; then words and clips."""
    clips, seen = examples.clips(split), training_counts(examples.data.annotated, [])
    inputs = [retrieved_and_other(examples.inputs(clip)) for clip in clips]
    pool = Counter(word for retrieved, _ in inputs for word in sorted(retrieved))
    names, weights, random = list(pool), np.array(list(pool.values())), np.random.default_rng(0)
    totals = np.zeros(6)
    for clip, (retrieved, other) in zip(clips, inputs, strict=True):
        rare = {word for word in words_in(clip.captions) if seen[word] <= RARE}
        # In this order, words come as if drawn one after another by their weight.
        drawn = (names[at] for at in np.argsort(random.exponential(size=len(names)) / weights))
        chance = {word for word, _ in zip((w for w in drawn if w not in other), retrieved, strict=False)}
        totals += [len(rare), len(rare & other), len(rare & retrieved), len(rare & chance), len(retrieved), 1]
    return totals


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
    print(f"{HEADINGS[0]:20}", *HEADINGS[1:], sep="  ")
    for row in (row for row in study.rows(asked.experiment) if row.runs):
        runs = plan.require(row.runs[:folds])
        rare, *found, words, clips = sum(
            count(examples_of(plan, run), run.settings.decoding.split) for run in runs
        )
        source = next((own for own in ("knowledge", "memory") if own in runs[0].steps), "nothing")
        cells = source, f"{rare:,.0f}", *(f"{own / rare:.1%}" for own in found), f"{words / clips:.0f}"
        print(f"{row.name:20}", *map(str.rjust, cells, map(len, HEADINGS[1:])), sep="  ")


if __name__ == "__main__":
    main()
