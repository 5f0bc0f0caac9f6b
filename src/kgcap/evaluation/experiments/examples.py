"""Figures that show clips: what TextKG reads (its Figure 2), and CAT's captions (its Figure 10)."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from kgcap.config.experiments import Example
from kgcap.data.function_words import FUNCTION_WORDS
from kgcap.data.words import split_words
from kgcap.errors import KgcapError
from kgcap.evaluation.experiments.charts import word_bars
from kgcap.evaluation.experiments.comparison import Outcome
from kgcap.evaluation.experiments.evidence import Evidence, predictions
from kgcap.evaluation.experiments.page import Page
from kgcap.evaluation.experiments.tasks import Entry, ExperimentTask
from kgcap.evaluation.scoring.rare_words import training_counts
from kgcap.store.clips import Clip, read_clips
from kgcap.store.files import read_json
from kgcap.utils.digests import digest

FRAMES, REFERENCES, TRIPLES, CONCEPTS = 4, 3, 10, 10


def chosen_clips(task: ExperimentTask) -> Iterator[tuple[list[Entry], Clip, Example]]:
    """For each dataset, the clips that `examples` names. Otherwise a hash picks them, and no score does."""
    experiment, unused = task.experiment, {example.clip for example in task.experiment.examples}
    for dataset in dict.fromkeys(entry.dataset for entry in task.ran):
        entries = [entry for entry in task.ran if entry.dataset == dataset]
        captioned = set.intersection(*(set(predictions(entry.runs[0])) for entry in entries))
        clips = {clip.id: clip for clip in read_clips(entries[0].runs[0].clips) if clip.id in captioned}
        order = sorted(clips, key=digest)
        skip = max(0, min(experiment.skip, len(order) - experiment.count))
        for example in experiment.examples or [
            Example(clip=name) for name in order[skip:][: experiment.count]
        ]:
            if example.clip in clips:
                unused.discard(example.clip)
                yield entries, clips[example.clip], example
    if unused and task.ran:
        raise KgcapError(
            f"No run of {task.name} captioned the clip {min(unused)}. In its `examples`, "
            f"give an image_id of {task.ran[0].runs[0].folder / 'predictions.json'}."
        )


def clip_heading(page: Page, entries: Sequence[Entry], clip: Clip) -> None:
    page.gap()
    page.text(f"{clip.id}, of the dataset {entries[0].runs[0].dataset}", weight="bold")


def clip_examples(task: ExperimentTask, page: Page) -> Outcome:
    outcome, with_knowledge = Outcome(), task.experiment.kind == "knowledge"
    for entries, clip, _ in chosen_clips(task):
        evidence = Evidence([entry.runs[0] for entry in entries])
        clip_heading(page, entries, clip)
        page.strip(evidence.shots(clip, FRAMES), FRAMES)
        texts: list[tuple[str, str]] = []
        if with_knowledge:
            triples = [f"{triple.text} ({triple.graph})" for triple in evidence.triples(clip)[:TRIPLES]]
            texts += [
                ("Objects", ", ".join(evidence.objects(clip))),
                ("Transcript", evidence.transcript(clip)),
                ("First triples", "\n".join(triples)),
            ]
        for entry in entries:
            written = predictions(entry.runs[0])[clip.id]
            if concepts := written.get("concepts"):
                texts.append((f"Concepts of {entry.labels[0]}", ", ".join(concepts[:CONCEPTS])))
            texts.append((entry.labels[0], written["caption"]))
        texts.append(("References", "\n".join(clip.captions[:REFERENCES])))
        for label, text in texts:
            page.entry(label, text or "(none)")
        shown: dict[str, Any] = {"clip": clip.id, "texts": texts}
        if with_knowledge:
            counts = training_counts(
                read_clips(evidence.lead.clips),
                [read_json(path, "skipped") for path in evidence.lead.stages.get("skipped", [])],
            )
            words = {
                word for text in clip.captions[:REFERENCES] for word in split_words(text)
            } - FUNCTION_WORDS
            shown["counts"] = {
                word: counts[word] for word in sorted(words, key=lambda word: (-counts[word], word))
            }
            page.entry("Their words", "How often the training captions have each:")
            page.chart(1.1, partial(word_bars, counts=shown["counts"], label="Count"), below=0.8, left=2.8)
        outcome.shown.append(shown)
    return outcome
