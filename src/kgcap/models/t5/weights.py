"""A published T5: its weights, its sizes and its tokenizer."""

import json
from pathlib import Path
from typing import Any

from torch import Tensor

from kgcap.config import checkpoints
from kgcap.extract.weights.pretrained import loading, model_files, model_folder, whole_model
from kgcap.models.t5.spec import LanguageModel

KEY = "language_model.model"


def fetch(model: str) -> list[Path]:
    return model_files(checkpoints.t5(model), KEY)


def load(settings: LanguageModel) -> tuple[dict[str, Tensor], dict[str, Any]]:
    import transformers

    transformers.logging.set_verbosity_error()
    folder = model_folder(settings.model, fetch)
    with loading(settings.model, KEY):
        config = json.loads((folder / "config.json").read_bytes())
        if config.get("model_type") != "t5":
            raise ValueError(f"it is a {config.get('model_type')}, not a T5")
        model = whole_model(transformers.T5ForConditionalGeneration, str(folder), dtype="float32")
        description = {"config": config, "tokenizer": (folder / "tokenizer.json").read_text("utf-8")}
    return {
        name: weight for name, weight in model.state_dict().items() if "embed_tokens" not in name
    }, description
