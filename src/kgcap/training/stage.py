"""The train stage."""

import json
import logging
from collections.abc import Callable, Mapping
from math import inf
from pathlib import Path
from statistics import median
from typing import Any

import torch

from kgcap.config.captioners import SPECS
from kgcap.config.keys import FIRST_SETTINGS, keyed_sections
from kgcap.config.loader import expand
from kgcap.config.schema import Recipe
from kgcap.models.interface import Network
from kgcap.store.clips import read_clips
from kgcap.store.files import read_json, replacing_folder
from kgcap.store.memory import count_added
from kgcap.store.model import read_model, write_model
from kgcap.store.model_folder import DESCRIPTION, WEIGHTS, trained_folder
from kgcap.store.records import read_record, revisions_of
from kgcap.store.sources import Sources
from kgcap.store.status import read_status
from kgcap.training.examples import Examples
from kgcap.training.fine_tuning import adopt
from kgcap.training.launch import ALONE, Shape, leading
from kgcap.training.loop import Record, fit
from kgcap.utils.device import best_device
from kgcap.utils.digests import digest, file_digest
from kgcap.utils.stopping import stop_if_asked
from kgcap.utils.versions import versions

CONTROLS = {
    "shuffled": "each clip gets the {} of another.",
    "oracle": "the input `{}` is made from the references that the captions are scored against.",
}

log = logging.getLogger(__name__)


def start(sources: Sources, recipe: Recipe) -> tuple[Network[Any, Any], Examples]:
    """The network that training begins with, and its examples."""
    weights, earlier = read_model(folder) if (folder := _earlier(recipe)) else ({}, None)
    examples = Examples(sources, recipe, earlier)
    torch.manual_seed(recipe.training.seed)
    network = examples.captioner.start(examples.data)
    if earlier:
        adopt(network, examples.captioner, weights, earlier)
    return network, examples


def train_model(
    sources: Sources,
    recipe: Recipe,
    provenance: dict[str, Any],
    resume: Path,
    output: Path,
    bundle: Callable[[Path], Mapping[str, str]] = lambda folder: {},
    shape: Shape = ALONE,
    events: Path | None = None,
) -> None:
    """State in the folder `resume` is used only if settings, code and inputs are all the same.

    `bundle` puts the model's other files in a folder, and returns their places. An earlier model stays in
    `output` until the new one is whole. Each such training has its own folder for TensorBoard in `events`.
    """
    settings = [keyed_sections(recipe.model_dump()), provenance]
    if (name := recipe.captioner.backend) not in FIRST_SETTINGS:  # so its defaults are in no key
        settings.append(recipe.model_dump(include={name}))
    read = [*sources.files(), *([earlier / WEIGHTS] if (earlier := _earlier(recipe)) else [])]
    state = resume / f"{digest([*settings, [file_digest(path) for path in read]])}.pt"
    for other in sorted(set(resume.glob("*.pt")) - {state}):
        log.warning("%s is from other settings, code or inputs, so it is not used; it can be deleted", other)
    with replacing_folder(output) as folder:
        bundled = dict(bundle(folder))
        weights, description = _train(sources, recipe, state, shape, events and events / state.stem[:8])
        for stage, own in provenance.get("stages", {}).items():
            if control := CONTROLS.get(own.get("control")):
                description.setdefault("notes", []).append(f"This is a control: {control.format(stage)}")
        revisions = revisions_of(map(read_record, sources.files()))
        write_model(folder, provenance, weights, description | {"files": bundled, "revisions": revisions})
        stop_if_asked()
    state.unlink(missing_ok=True)


def _train(
    sources: Sources, recipe: Recipe, state: Path, shape: Shape, events: Path | None
) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    if SPECS[recipe.captioner.backend].trains:
        files = {"clips": sources.clips, **sources.by_stage()}
        task = {"sources": files, "recipe": recipe.model_dump(), "state": state}
        with leading(shape, json.dumps(task, default=str)):
            model, examples = start(sources, recipe)
            record = fit(model, examples, recipe.training, state, events)
        score = record.history[record.best_epoch - 1]["val_cider"]
        log.info("keeping epoch %d, validation CIDEr %.1f", record.best_epoch, score)
        splits = "train", examples.data.checkpoint_split
        videos = {split: len({clip.video for clip in examples.clips(split)}) for split in splits}
    else:
        examples, record, videos = Examples(sources, recipe), Record(), {"train": 0}
    notes = _notes(sources, recipe)
    return record.best_weights, {
        "captioner": recipe.captioner.backend,
        "recipe": recipe.model_dump(exclude_unset=True),
        "best_epoch": record.best_epoch,
        "history": record.history,
        "videos": videos,
        **({"notes": notes} if notes else {}),
        "reads": examples.data.reads,
        "clip_seconds": _clip_seconds(sources, examples.data.ends),
        "versions": versions(),
        "device": best_device().type,
        "threads": torch.get_num_threads(),
        "processes": shape.size,
        **examples.captioner.description,
    }


def _earlier(recipe: Recipe) -> Path | None:
    return trained_folder(expand(typed)) if (typed := recipe.training.init_from) else None


def _notes(sources: Sources, recipe: Recipe) -> list[str]:
    """What a reader of the model's scores must know of its data."""
    notes = [
        f"The model uses added text: {added:,} captions from outside the dataset."
        for added in map(count_added, sources.memory)
        if added
    ]
    if not SPECS[recipe.captioner.backend].trains:
        notes.append("The model is used as published. Its makers' training data may hold the scored videos.")
    if folder := _earlier(recipe):
        earlier = read_json(folder / DESCRIPTION, "model")
        notes.append(
            f"The model starts from one trained on {earlier['videos']['train']:,} videos, "
            "which are not compared with the scored ones."
        )
        notes += [f"Of that model: {note}" for note in earlier.get("notes", [])]
    return notes


def _clip_seconds(sources: Sources, ends: Mapping[str, float]) -> dict[str, float]:
    """How a new video is cut: the median training clip, and the longest video that is one clip."""
    if inf in ends.values():  # with no pictures, the speech says how long a video is
        statuses = (path.with_suffix(".json") for path in sources.transcripts)
        heard = read_status(filter(Path.exists, statuses)).seconds
        ends = {video: end if end < inf else heard.get(video, 0) for video, end in ends.items()}
    clips = [clip for clip in read_clips(sources.clips) if clip.video in ends]
    usual = [clip for clip in clips if clip.split == "train"] or clips
    lengths = [(clip.end or ends[clip.video]) - (clip.start or 0) for clip in usual]
    uncut = max((ends[clip.video] for clip in clips if clip.start is None), default=0)
    return {"usual": float(median(lengths)), "uncut": float(uncut)}
