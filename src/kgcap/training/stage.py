"""The train stage."""

import json
import logging
from collections.abc import Callable, Mapping
from math import inf
from pathlib import Path
from statistics import median
from typing import Any

import torch

from kgcap.config.keys import FIRST_SETTINGS, keyed_sections
from kgcap.config.schema import Recipe
from kgcap.models.interface import Network
from kgcap.store.clips import read_clips
from kgcap.store.files import replacing_folder
from kgcap.store.model import write_model
from kgcap.store.records import read_record, revisions_of
from kgcap.store.sources import Sources
from kgcap.store.status import read_status
from kgcap.training.examples import Examples
from kgcap.training.launch import ALONE, Shape, leading
from kgcap.training.loop import fit
from kgcap.utils.device import best_device
from kgcap.utils.digests import digest, file_digest
from kgcap.utils.stopping import stop_if_asked
from kgcap.utils.versions import versions

log = logging.getLogger(__name__)


def start(sources: Sources, recipe: Recipe) -> tuple[Network[Any, Any], Examples]:
    """The untrained network, and its examples."""
    examples = Examples(sources, recipe)
    torch.manual_seed(recipe.training.seed)
    return examples.captioner.start(examples.data), examples


def train_model(
    sources: Sources,
    recipe: Recipe,
    provenance: dict[str, Any],
    resume: Path,
    output: Path,
    bundle: Callable[[Path], Mapping[str, str]] = lambda folder: {},
    shape: Shape = ALONE,
) -> None:
    """State in the folder `resume` is used only if settings, code and inputs are all the same.

    `bundle` puts the model's other files in a folder, and returns their places. An earlier model stays in
    `output` until the new one is whole.
    """
    settings = [keyed_sections(recipe.model_dump()), provenance]
    if (name := recipe.captioner.backend) not in FIRST_SETTINGS:  # so its defaults are in no key
        settings.append(recipe.model_dump(include={name}))
    state = resume / f"{digest([*settings, [file_digest(path) for path in sources.files()]])}.pt"
    for other in sorted(set(resume.glob("*.pt")) - {state}):
        log.warning("%s is from other settings, code or inputs, so it is not used; it can be deleted", other)
    with replacing_folder(output) as folder:
        bundled = dict(bundle(folder))
        weights, description = _train(sources, recipe, state, shape)
        revisions = revisions_of(map(read_record, sources.files()))
        write_model(folder, provenance, weights, description | {"files": bundled, "revisions": revisions})
        stop_if_asked()
    state.unlink()


def _train(
    sources: Sources, recipe: Recipe, state: Path, shape: Shape
) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    task = {
        "sources": {"clips": sources.clips, **sources.by_stage()},
        "recipe": recipe.model_dump(),
        "state": state,
    }
    with leading(shape, json.dumps(task, default=str)):
        model, examples = start(sources, recipe)
        record = fit(model, examples, recipe.training, state)
    log.info(
        "keeping epoch %d, validation CIDEr %.1f",
        record.best_epoch,
        record.history[record.best_epoch - 1]["val_cider"],
    )
    return record.best_weights, {
        "captioner": recipe.captioner.backend,
        "recipe": recipe.model_dump(exclude_unset=True),
        "best_epoch": record.best_epoch,
        "history": record.history,
        "videos": {
            split: len({clip.video for clip in examples.clips(split)})
            for split in ("train", examples.data.checkpoint_split)
        },
        "reads": examples.data.reads,
        "clip_seconds": _clip_seconds(sources, examples.data.ends),
        "versions": versions(),
        "device": best_device().type,
        "threads": torch.get_num_threads(),
        "processes": shape.size,
        **examples.captioner.description,
    }


def _clip_seconds(sources: Sources, ends: Mapping[str, float]) -> dict[str, float]:
    """How a new video is cut: the median training clip, and the longest video that is one clip."""
    if inf in ends.values():  # with no pictures, the speech says how long a video is
        statuses = (path.with_suffix(".json") for path in sources.transcripts)
        heard = read_status(filter(Path.exists, statuses)).seconds
        ends = {video: end if end < inf else heard.get(video, 0) for video, end in ends.items()}
    clips = [clip for clip in read_clips(sources.clips) if clip.video in ends]
    lengths = [(clip.end or ends[clip.video]) - (clip.start or 0) for clip in clips if clip.split == "train"]
    uncut = max((ends[clip.video] for clip in clips if clip.start is None), default=0)
    return {"usual": float(median(lengths)), "uncut": float(uncut)}
