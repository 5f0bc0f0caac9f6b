"""The predict stage."""

import logging
from pathlib import Path
from typing import Any

from kgcap.config.schema import Decoding, Recipe
from kgcap.errors import KgcapError
from kgcap.models.interface import Network
from kgcap.store.model import read_model
from kgcap.store.predictions import write_predictions
from kgcap.store.sources import Sources
from kgcap.training.decoding import caption_clips
from kgcap.training.examples import Examples
from kgcap.utils.device import best_device

log = logging.getLogger(__name__)


def load_model(folder: Path, sources: Sources) -> tuple[Network[Any, Any], Examples]:
    """A trained network ready to decode, with its examples."""
    weights, description = read_model(folder)
    recipe = Recipe(**description["recipe"])
    examples = Examples(sources, recipe, description if recipe.training.init_from else None)
    if other := [
        name for name, value in examples.captioner.description.items() if description[name] != value
    ]:
        raise KgcapError(
            f"{folder} does not fit its inputs, whose {other[-1]} changed. Delete it, and run again."
        )
    return examples.captioner.load(weights).to(best_device()).eval(), examples


def predict(
    folder: Path, sources: Sources, settings: Decoding, predictions: Path, paragraphs: Path
) -> Recipe:
    """Returns the model's recipe."""
    model, examples = load_model(folder, sources)
    clips = examples.clips(settings.split)
    entries = caption_clips(model, examples, clips, settings)
    write_predictions(predictions, paragraphs, settings.model_dump(), list(zip(clips, entries, strict=True)))
    distinct = {entry["caption"] for entry in entries}
    log.info("%d %s clips got %d distinct captions", len(clips), settings.split, len(distinct))
    return examples.captioner.recipe
