"""CAT's settings, and what it reads."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from kgcap.config.sections import Rate, Section
from kgcap.config.spec import Spec


class Settings(Section):
    width: PositiveInt = 768
    heads: PositiveInt = 12
    feed_forward: PositiveInt = 3072
    layers: PositiveInt = 12
    hidden: PositiveInt = 512
    dropout: Rate = 0.1
    init_std: PositiveFloat = 0.02
    caption_pieces: int = Field(default=50, ge=3)
    masked_share: float = Field(default=0.5, gt=0, le=1)
    concepts: bool = True
    top_concepts: PositiveInt = 25
    graph: bool = True
    graph_bias: Literal["log", "linear"] = "log"
    graph_lambda: float = Field(default=-10.0, lt=0)
    video_reads_concepts: bool = True
    concepts_read_video: bool = True
    concept_loss: NonNegativeFloat = 0.5
    graph_loss: NonNegativeFloat = 0.5
    checkpointing: bool = False

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        if self.graph and self.layers < 2:
            raise ValueError("with one layer, the graph cannot reach a word: set layers to 2 or more")
        return self


def inputs(run: Any) -> list[str]:
    video = ["appearance"] if run.backbone.backend == "stored" else ["dense_frames", "backbone"]
    return [*video, "concepts"]


SPEC = Spec(Settings, inputs, shared={"tokens": {"caption_words"}, "backbone": True})
