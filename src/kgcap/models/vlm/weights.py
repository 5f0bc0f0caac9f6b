"""A published video-language model. Training changes no weight, so they stay where they were fetched."""

import json
from pathlib import Path
from typing import Any

from torch import Tensor

from kgcap.config import checkpoints
from kgcap.extract.weights.pretrained import model_files, model_folder, naming
from kgcap.models.vlm.spec import VideoLanguage
from kgcap.utils.digests import digest, file_digest

KEY = "video_language.model"
FAMILIES = ("smolvlm", "idefics3")


def fetch(model: str) -> list[Path]:
    return model_files(checkpoints.video_language_model(model), KEY)


def checked_folder(model: str) -> Path:
    folder = model_folder(model, fetch)
    with naming(model, KEY):
        if (family := json.loads((folder / "config.json").read_bytes()).get("model_type")) not in FAMILIES:
            raise ValueError(f"it is a {family}, not a SmolVLM or an Idefics3")
    return folder


def load(settings: VideoLanguage) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The digest makes other files under the same name a change."""
    folder = checked_folder(settings.model)
    files = {file.name: file_digest(file) for file in sorted(folder.iterdir()) if file.is_file()}
    name = str(folder.absolute()) if Path(settings.model).is_dir() else settings.model
    return {}, {"published": name, "published_digest": digest(files)}
