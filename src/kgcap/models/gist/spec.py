"""The gist captioner's settings, and what it reads."""

from typing import Any, Self

from pydantic import PositiveInt, model_validator

from kgcap.config.sections import Rate, Section
from kgcap.config.spec import Spec


class Settings(Section):
    width: PositiveInt = 192
    """The size of a token."""
    heads: PositiveInt = 4
    """Attention heads. They must divide the width."""
    feed_forward: PositiveInt = 384
    """The inner size of the feed-forward layers."""
    layers: PositiveInt = 2
    """Layers of the decoder."""
    dropout: Rate = 0
    """The dropout rate."""
    vocabulary: PositiveInt = 3000
    """It writes the commonest words, at most this many."""
    added_text: bool = True
    """Also train on the captions of `memory.source`. Each epoch takes one pass of each of its clips."""

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        return self


def inputs(run: Any) -> list[str]:
    return ["appearance", "motion", *["memory"] * run.use.memory]


SPEC = Spec(
    Settings,
    inputs,
    shared={"tokens": {"video_steps", "caption_words"}},
    defaults={
        "tokens": {"video_steps": 16},
        "training": {
            "schedule": "by_data",
            "epochs": 6,
            "batch_size": 16,
            "captions_per_pass": 4,
            "learning_rate": 0.003,
            "weight_decay": 0.1,
            "average_decay": 0.995,
            "keep": "last",
            "gist_noise": 0.7,
            "gist_hints": True,
        },
    },
)
