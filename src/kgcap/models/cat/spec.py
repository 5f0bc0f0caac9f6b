"""CAT's settings, and what it reads."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from kgcap.config.sections import Rate, Section
from kgcap.config.spec import Spec, check_gist


class Settings(Section):
    width: PositiveInt = 768
    """The size of a token."""
    heads: PositiveInt = 12
    """Attention heads. They must divide the width."""
    feed_forward: PositiveInt = 3072
    """The inner size of the feed-forward layers."""
    layers: PositiveInt = 12
    """Layers of the caption transformer. The graph needs at least 2."""
    hidden: PositiveInt = 512
    """The inner size of the video projection and the concept parser."""
    dropout: Rate = 0.1
    """The dropout rate."""
    init_std: PositiveFloat = 0.02
    """The standard deviation of the initial weights and graph logits."""
    caption_pieces: int = Field(default=50, ge=3)
    """The longest training caption, with its start and end marks (the paper's M)."""
    masked_share: float = Field(default=0.5, gt=0, le=1)
    """The share of a caption's pieces to predict."""
    concepts: bool = True
    """Use the concept parser and its tokens (Table V)."""
    top_concepts: PositiveInt = 25
    """Concepts read for each clip (the paper's k)."""
    graph: bool = True
    """Use the learned graph and its loss (Table V)."""
    graph_bias: Literal["log", "linear"] = "log"
    """What attention adds for the graph A: log A, or the paper's λ(1 - A)."""
    graph_lambda: float = Field(default=-10.0, lt=0)
    """λ, for `linear`."""
    video_reads_concepts: bool = True
    """Video tokens attend to concepts (Table VI, region B)."""
    concepts_read_video: bool = True
    """Concepts attend to video tokens (Table VI, region C)."""
    concept_loss: NonNegativeFloat = 0.5
    """The weight of the concept loss."""
    graph_loss: NonNegativeFloat = 0.5
    """The weight of the graph loss."""
    checkpointing: bool = False
    """Recompute activations in the backward pass, to save memory."""
    gist: bool = False
    """Our addition: the clip's gist replaces the video tokens, and is added to every word of the caption."""
    objective: Literal["masked", "next_word"] = "masked"
    """`next_word`, our addition, predicts every piece from those before it, as decoding must."""

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        if self.graph and self.layers < 2:
            raise ValueError("with one layer, the graph cannot reach a word: set layers to 2 or more")
        return self


def inputs(run: Any) -> list[str]:
    video = ["appearance"] if run.backbone.backend == "stored" else ["dense_frames", "backbone"]
    return [*video, "concepts", *["memory"] * run.use.memory]


def check(run: Any) -> None:
    check_gist(run, "cat", run.backbone.backend == "stored")


SPEC = Spec(Settings, inputs, shared={"tokens": {"caption_words"}, "backbone": True}, check=check)
