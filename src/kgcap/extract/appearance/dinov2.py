"""Appearance from DINOv2: the class token after the last norm."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from transformers import Dinov2Model

from kgcap.config.schema import Appearance
from kgcap.extract.int8 import round_linears
from kgcap.extract.weights.image_models import fetch_image_model, load_image_model
from kgcap.extract.weights.pretrained import naming
from kgcap.utils.device import at_precision


def fetch(model: str) -> list[Path]:
    return fetch_image_model(model, "appearance.model")


def load(settings: Appearance) -> Callable[[Sequence[Image.Image]], NDArray[np.float32]]:
    prepare, model = load_image_model(Dinov2Model, settings.model, "appearance.model", settings.precision)
    if settings.precision == "int8":
        with naming(settings.model, "appearance.precision"):
            round_linears(model)

    @torch.inference_mode()
    def embed(pictures: Sequence[Image.Image]) -> NDArray[np.float32]:
        batch = prepare(images=list(pictures), return_tensors="pt").to(model.device)
        with at_precision(settings.precision):
            return model(**batch).pooler_output.float().cpu().numpy()

    return embed
