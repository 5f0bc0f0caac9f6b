"""Weights as safetensors, and a trained model's folder, which adds a description in JSON."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from kgcap.errors import KgcapError
from kgcap.store.files import (
    HEADER_KEY,
    Entries,
    Settings,
    check_header,
    make_header,
    read_json,
    reading,
    replacing,
    write_json,
)
from kgcap.store.model_folder import DESCRIPTION, WEIGHTS


def not_finite(weights: Mapping[str, Tensor]) -> str | None:
    """The name of the first tensor that holds NaN or an infinity."""
    return next((name for name, weight in weights.items() if not weight.isfinite().all()), None)


def write_weights(path: Path, kind: str, settings: Settings, weights: dict[str, Tensor]) -> None:
    if name := not_finite(weights):
        raise KgcapError(
            f"{path} is not written, since {name} is not finite. Check the pretrained weights, "
            "or lower the learning rate."
        )
    with replacing(path) as partial:
        # save_file would make the file readable by its owner alone.
        partial.write_bytes(save(weights, {HEADER_KEY: json.dumps(make_header(kind, settings))}))


def open_weights(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The weights, and the settings that made them."""
    with reading(path, SafetensorError), safe_open(path, "pt") as file:
        settings = check_header(path, json.loads((file.metadata() or {}).get(HEADER_KEY, "null")), kind)
        weights = {name: file.get_tensor(name) for name in file.offset_keys()}
    if name := not_finite(weights):
        raise KgcapError(
            f"{path} is damaged: {name} is not finite. Copy it again; if the workflow wrote it there, "
            "delete it, and `kgcap run` makes it again."
        )
    return weights, settings


def write_model(
    folder: Path, settings: Settings, weights: dict[str, Tensor], description: Mapping[str, Any]
) -> None:
    write_weights(folder / WEIGHTS, "weights", settings, weights)
    write_json(folder / DESCRIPTION, "model", settings, description)


def read_model(folder: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The description gains `stages`, the settings of every stage behind the model."""
    description = read_json(folder / DESCRIPTION, "model")
    weights, settings = open_weights(folder / WEIGHTS, "weights")
    return weights, Entries(folder / DESCRIPTION, description | {"stages": settings.get("stages", {})})
