"""The T5 captioner's settings, and what it reads."""

from typing import Any

from pydantic import NonNegativeFloat, NonNegativeInt

from kgcap.config import checkpoints
from kgcap.config.backend import Backend
from kgcap.config.sections import Pretrained, Rate, Section
from kgcap.config.spec import NewWeights, Spec, check_speech, switched_on


class Settings(Section):
    seconds_before: NonNegativeFloat = 8
    """Also read what is said this long before a clip."""
    seconds_after: NonNegativeFloat = 4
    """And this long after it."""
    rank: NonNegativeInt = 16
    """The rank of the change that training makes to each matrix (LoRA). 0 tunes every weight, and wants a
    tenth of the learning rate."""
    frozen_layers: NonNegativeInt = 4
    """The encoder's lowest layers, which stay as published."""
    dropout: Rate = 0
    """The dropout rate."""
    label_smoothing: Rate = 0
    """Label smoothing in the caption loss."""


class LanguageModel(Pretrained):
    backend: str = "t5"
    """Which family the model belongs to."""
    model: str = ""
    """A T5 on the hub or in a folder, such as `google/flan-t5-small`."""


def inputs(run: Any) -> list[str]:
    return [*switched_on(run.use), "language_model"]


def check(run: Any) -> None:
    check_speech(run)


T5 = Backend(
    "kgcap.models.t5.weights",
    "google/flan-t5-base",
    options=("model",),
    checkpoint=checkpoints.t5,
    licence="Apache-2.0",
)
SPEC = Spec(
    Settings,
    inputs,
    new_inputs={"language_model": NewWeights(LanguageModel, {"t5": T5})},
    shared={"tokens": True},
    switches=("use", "masking"),
    defaults={
        "tokens": {"video_steps": 4, "transcript_words": 100, "caption_words": 24},
        "training": {
            "schedule": "by_data",
            "epochs": 1,
            "batch_size": 8,
            "captions_per_pass": 4,
            "learning_rate": 0.0015,
            "warmup": 0.05,
            "weight_decay": 0,
            "average_decay": 0,
            "keep": "last",
        },
    },
    check=check,
)
