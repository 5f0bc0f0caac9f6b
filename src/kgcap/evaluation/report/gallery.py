"""The gallery's data: each clip with what each run wrote, its score, and what that run read."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from kgcap.evaluation.experiments.evidence import Evidence, Triple
from kgcap.evaluation.experiments.tasks import RunFiles
from kgcap.evaluation.report.boards import Board, Output
from kgcap.evaluation.report.inline import inline_picture
from kgcap.store.clips import Clip
from kgcap.store.files import read_json
from kgcap.utils.progress import progress
from kgcap.utils.spacing import evenly

TRIPLES = 30  # of a clip

Stages = tuple[tuple[str, tuple[Path, ...]], ...]


class Source(NamedTuple):
    """Stored files, and the numbers of the runs that read just these."""

    evidence: Evidence
    runs: list[int]


# Each part of a clip: the stages that may hold it, of which a run's first counts, and how it is read.
PARTS: dict[str, tuple[tuple[str, ...], Callable[[Evidence, Clip], Any]]] = {
    "transcript": (("masked", "transcripts"), Evidence.transcript),
    "speech": (("masked", "transcripts"), Evidence.transcript),  # that reaches the model through other stages
    "objects": (("regions",), Evidence.objects),
    "triples": (("knowledge",), Evidence.triples),
    "memory": (("memory",), Evidence.remembered),
}


def gallery(board: Board, limit: int, frames: int = 0) -> dict[str, Any]:
    """A clip's parts are lists with an entry for each of that part's `sources`."""
    outputs = board.outputs
    runs = {number: output.files for number, output in enumerate(outputs) if output.files}
    sources = {part: _sources(_holding(runs, part)) for part in PARTS}
    views = _sources(_viewing(runs)) if frames else []
    scored = [clip for clip in board.clips if any(clip.id in output.captions for output in outputs)]
    clips, facts = [], dict[tuple[str, str], int]()
    for clip in progress([scored[index] for index in evenly(len(scored), limit)], "clips"):
        parts = {
            part: [PARTS[part][1](each.evidence, clip) for each in own]
            for part, own in sources.items()
            if own
        }
        if "triples" in parts:
            parts["triples"] = [_numbered(triples, facts) for triples in parts["triples"]]
        clips.append(_written(clip, outputs) | parts | _frames(clip, views, frames))
    return {
        "title": board.title,
        "unit": board.unit,
        "runs": [{"id": output.id, "label": output.label} for output in outputs],
        "sources": {part: [each.runs for each in own] for part, own in (sources | {"frames": views}).items()},
        "facts": list(facts),
        "total": len(scored),
        "clips": clips,
    }


def _numbered(triples: Sequence[Triple], facts: dict[tuple[str, str], int]) -> dict[str, Any]:
    """Many clips share a triple, so `facts` gathers their texts and the page holds each once."""
    first = [
        [facts.setdefault((text, graph), len(facts)), cosine] for text, graph, cosine in triples[:TRIPLES]
    ]
    return {"first": first, "total": len(triples)}


def _written(clip: Clip, outputs: Sequence[Output]) -> dict[str, Any]:
    """Each distinct caption has its score and its runs."""
    captions, concepts = defaultdict(list), defaultdict(list)
    for number, output in enumerate(outputs):
        if clip.id in output.captions:
            captions[output.captions[clip.id], round(output.ciders[clip.id], 1)].append(number)
        if clip.id in output.concepts:
            concepts[output.concepts[clip.id]].append(number)
    return {
        "id": clip.id,
        "start": clip.start,
        "end": clip.end,
        "references": clip.captions,
        "captions": [[text, score, numbers] for (text, score), numbers in captions.items()],
        "concepts": list(concepts.items()),
        "words": [
            [[_shown(**word) for word in output.words[clip.id]], [number]]
            for number, output in enumerate(outputs)
            if clip.id in output.words
        ],
    }


def _shown(word: str, probability: float, source: str | None, detail: str | None) -> list[Any]:
    return [word, round(probability, 2), ": ".join(filter(None, [source, detail]))]


def _frames(clip: Clip, views: Sequence[Source], count: int) -> dict[str, Any]:
    """Detectors that looked at the same frame share its picture."""
    pictures: dict[tuple[str, float], int] = {}
    frames: list[list[dict[str, Any]]] = []
    for view in views:
        frames.append([])
        for picture, time, boxes in view.evidence.shots(clip, count):
            shape = round(picture.width / picture.height, 3)
            number = pictures.setdefault((inline_picture(picture), shape), len(pictures))
            frames[-1].append({"picture": number, "time": time, "boxes": boxes})
    return {"pictures": list(pictures), "frames": frames}


def _holding(runs: Mapping[int, RunFiles], part: str) -> Iterable[tuple[int, RunFiles]]:
    """The runs that have the part, each with no stage but the one that holds it."""
    for number, run in runs.items():
        if not (stage := next((stage for stage in PARTS[part][0] if stage in run.stages), None)):
            continue
        if part in ("transcript", "speech"):
            reads = read_json(run.model / "model.json", "model").get("reads", ["transcripts"])
            if ("transcripts" in reads) != (part == "transcript"):
                continue
        yield number, replace(run, stages={stage: run.stages[stage]})


def _viewing(runs: Mapping[int, RunFiles]) -> Iterable[tuple[int, RunFiles]]:
    """Each run with its regions and pictures. One that has no pictures borrows the first that there are."""
    kinds = "frames", "dense_frames"
    spare = next(
        ({kind: run.stages[kind]} for kind in kinds for run in runs.values() if kind in run.stages), {}
    )
    for number, run in sorted(runs.items(), key=lambda pair: "regions" not in pair[1].stages):
        own = {"frames": run.stages["frames"]} if "frames" in run.stages else spare
        if own:
            yield (
                number,
                replace(
                    run, stages=own | {name: run.stages[name] for name in {"regions"} & run.stages.keys()}
                ),
            )


def _sources(runs: Iterable[tuple[int, RunFiles]]) -> list[Source]:
    sources: dict[Stages, Source] = {}
    for number, run in runs:
        key = tuple((stage, tuple(files)) for stage, files in run.stages.items())
        if key not in sources:
            sources[key] = Source(Evidence([run]), [])
        sources[key].runs.append(number)
    return list(sources.values())
