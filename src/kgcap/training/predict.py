"""The predict stage."""

import logging
from pathlib import Path
from typing import Any

from kgcap.config.backends import backend_module
from kgcap.config.schema import Decoding, Recipe
from kgcap.errors import KgcapError
from kgcap.store.model import read_model
from kgcap.store.predictions import write_predictions
from kgcap.store.sources import Sources
from kgcap.training.decoding import caption_clips
from kgcap.utils.device import best_device

log = logging.getLogger(__name__)


def load_model(folder: Path, sources: Sources) -> tuple[Any, Any]:
    """A trained captioner ready to decode, with its examples."""
    weights, description = read_model(folder)
    recipe = Recipe(**description["recipe"])
    captioner = backend_module("captioner", recipe.captioner.backend)
    examples = captioner.open_examples(sources, recipe)
    if other := [name for name, value in captioner.describe(examples).items() if description[name] != value]:
        raise KgcapError(
            f"{folder} does not fit its inputs, whose {other[-1]} changed. Delete it, and run again."
        )
    return captioner.build(recipe, examples, weights).to(best_device()).eval(), examples


def predict(folder: Path, sources: Sources, settings: Decoding, predictions: Path, paragraphs: Path) -> None:
    model, examples = load_model(folder, sources)
    clips = examples.clips(settings.split)
    entries = caption_clips(model, examples, clips, settings)
    write_predictions(predictions, paragraphs, settings.model_dump(), list(zip(clips, entries, strict=True)))
    distinct = {entry["caption"] for entry in entries}
    log.info("%d %s clips got %d distinct captions", len(clips), settings.split, len(distinct))
