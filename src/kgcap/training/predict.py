"""The predict stage."""

import logging
from pathlib import Path

import torch

from typing import Any

from kgcap.backends import backend_module
from kgcap.config import Decoding, Recipe
from kgcap.errors import KgcapError
from kgcap.models.textkg import TextKG
from kgcap.pretrained import best_device
from kgcap.store.model import read_model
from kgcap.store.predictions import write_predictions
from kgcap.store.sources import Sources
from kgcap.training.decoding import caption_clips
from kgcap.training.examples import Examples

log = logging.getLogger(__name__)


def load_model(folder: Path, sources: Sources) -> tuple[Any, Any, Recipe]:
    """A trained captioner ready to decode, with its examples and its recipe."""
    weights, description = read_model(folder)
    recipe = Recipe(**description["recipe"])
    captioner = backend_module("captioner", recipe.captioner.backend)
    examples = captioner.open_examples(sources, recipe)
    if other := [name for name, value in captioner.describe(examples).items() if description[name] != value]:
        raise KgcapError(f"{folder} was trained on other {other[-1]} than its inputs now have. Train it again.")
    return captioner.build(recipe, examples, weights).to(best_device()).eval(), examples, recipe


def predict(folder: Path, sources: Sources, settings: Decoding, predictions: Path, paragraphs: Path) -> None:
    model, examples, recipe = load_model(folder, sources)
    clips = examples.clips(settings.split)
    entries = caption_clips(model, examples, clips, settings, recipe.training.passes_at_once)
    write_predictions(predictions, paragraphs, settings.model_dump(), list(zip(clips, entries, strict=True)))
    distinct = {entry["caption"] for entry in entries}
    log.info("%d %s clips got %d distinct captions", len(clips), settings.split, len(distinct))
