"""How a model's folder decodes: its run's settings, with the word weights of ranking by agreement."""

from pathlib import Path

from kgcap.config.schema import Decoding, Recipe
from kgcap.metrics.agreement import Frequencies
from kgcap.models.ranking import training_frequencies
from kgcap.store.clips import read_clips
from kgcap.store.files import read_json, write_json
from kgcap.store.model_folder import DECODING


def write_decoding(folder: Path, settings: Decoding, recipe: Recipe, clips: Path) -> None:
    frequencies = training_frequencies(settings, recipe, read_clips(clips))
    weights = {"frequencies": frequencies._asdict()} if frequencies else {}
    write_json(folder / DECODING, "decoding", {}, settings.model_dump() | weights)


def read_decoding(folder: Path) -> tuple[Decoding, Frequencies | None]:
    stored = read_json(folder / DECODING, "decoding")
    weights = stored.pop("frequencies", None)
    return Decoding(**stored), Frequencies(**weights) if weights else None
