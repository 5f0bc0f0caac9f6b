"""The gallery's data: each scored clip with what the stages found in it and what each run wrote."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any

from PIL import Image

from kgcap.evaluation.experiments.evidence import Evidence, Shot, predictions
from kgcap.evaluation.experiments.tasks import ReportTask, RunFiles
from kgcap.evaluation.report.inline import data_address
from kgcap.store.clips import Clip, read_clips
from kgcap.utils.progress import progress
from kgcap.utils.spacing import evenly

LONG_SIDE, QUALITY = 224, 45  # of a frame
TRIPLES = 20

Written = Mapping[int, Mapping[str, Mapping[str, Any]]]  # by a run's number, then by clip


def gallery(task: ReportTask) -> dict[str, Any]:
    datasets: dict[str, dict[int, RunFiles]] = defaultdict(dict)
    for number, run in enumerate(task.runs.values()):
        datasets[run.dataset][number] = run
    clips, total = [], 0
    leads: dict[str, str] = {}
    memories: dict[str, str] = {}
    for dataset, runs in datasets.items():
        written = {number: predictions(run) for number, run in runs.items()}
        captioned = set().union(*written.values())
        scored = [clip for clip in read_clips(next(iter(runs.values())).clips) if clip.id in captioned]
        evidence = Evidence(list(runs.values()))
        leads[dataset], total = task.labels[evidence.lead.name], total + len(scored)
        if evidence.remembering:
            memories[dataset] = task.labels[evidence.remembering.name]
        for index in progress(evenly(len(scored), task.clips).tolist(), "clips"):
            clips.append({"dataset": dataset} | _clip(scored[index], evidence, written, task.frames))
    return {
        "runs": [task.labels[name] for name in task.runs],
        "leads": leads,
        "memories": memories,
        "total": total,
        "clips": clips,
    }


def _clip(clip: Clip, evidence: Evidence, written: Written, frames: int) -> dict[str, Any]:
    entries = {number: own[clip.id] for number, own in written.items() if clip.id in own}
    return {
        "id": clip.id,
        "start": clip.start,
        "end": clip.end,
        "references": clip.captions,
        "captions": _gather({number: entry["caption"] for number, entry in entries.items()}),
        "concepts": _gather(
            {number: ", ".join(entry.get("concepts", [])) for number, entry in entries.items()}
        ),
        "transcript": evidence.transcript(clip),
        "objects": evidence.objects(clip),
        "triples": evidence.triples(clip)[:TRIPLES],
        "memory": evidence.remembered(clip),
        "frames": [_frame(shot) for shot in evidence.shots(clip, frames)],
    }


def _gather(texts: Mapping[int, str]) -> Sequence[tuple[str, list[int]]]:
    """Each distinct text with the runs that wrote it."""
    runs = defaultdict(list)
    for number, text in texts.items():
        if text:
            runs[text].append(number)
    return list(runs.items())


def _frame(shot: Shot) -> dict[str, Any]:
    return {"picture": inline_picture(shot.picture), "time": shot.time, "boxes": shot.boxes}


def inline_picture(picture: Image.Image) -> str:
    picture.thumbnail((LONG_SIDE, LONG_SIDE))
    encoded = BytesIO()
    picture.save(encoded, "WEBP", quality=QUALITY, method=2)
    return data_address(encoded.getvalue(), "webp")
