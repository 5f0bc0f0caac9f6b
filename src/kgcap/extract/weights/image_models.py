"""Loading a transformers image model, with all its weights or not at all."""

from pathlib import Path
from typing import Any

import torch
import transformers

from kgcap.config import checkpoints
from kgcap.extract.weights.pretrained import loading, model_files, model_folder, whole_model
from kgcap.utils.device import device_for


def fetch_image_model(name: str, key: str) -> list[Path]:
    return model_files(checkpoints.image_model(name), key)


def load_image_model(
    architecture: Any, name: str, key: str, precision: str, **preprocessing: Any
) -> tuple[Any, Any]:
    """The checkpoint's own preprocessor, and the model ready to run. `key` is where the user named it."""
    transformers.logging.set_verbosity_error()
    folder = str(model_folder(name, lambda name: fetch_image_model(name, key)))
    with loading(name, key):
        prepare = transformers.AutoImageProcessor.from_pretrained(folder, **preprocessing)
        model = whole_model(architecture, folder)
    return prepare, model.eval().to(device_for(precision), memory_format=torch.channels_last)
