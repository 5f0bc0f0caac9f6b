"""TextKG's settings, and what it reads."""

from typing import Any, Self

from pydantic import PositiveFloat, PositiveInt, model_validator

from kgcap.config.sections import Rate, Section, Share
from kgcap.config.spec import Spec


class Settings(Section):
    width: PositiveInt = 768
    """The size of a token."""
    heads: PositiveInt = 12
    """Attention heads. They must divide the width."""
    feed_forward: PositiveInt = 768
    """The inner size of the feed-forward layers."""
    blocks: PositiveInt = 2
    """Blocks in each stream. Knowledge needs at least 2."""
    dropout: Rate = 0.1
    """The dropout rate."""
    init_std: PositiveFloat = 0.02
    """The standard deviation of the initial weights."""
    label_smoothing: Rate = 0.1
    """Label smoothing in the caption loss."""
    external_loss_share: Share = 0.5
    """The external stream's share of the loss."""
    external_decode_share: Share = 0.8
    """The external stream's share of each word's probability in decoding."""

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        return self


def inputs(run: Any) -> list[str]:
    use = run.use
    switched = {
        "appearance": use.video,
        "motion": use.video,
        "regions": use.regions,
        "transcripts": use.text,
        "knowledge": use.general_graph or use.specific_graph,
    }
    return [*(name for name, on in switched.items() if on), "words"]


def check(run: Any) -> None:
    spoken = run.use.regions and run.regions.backend == "spoken"
    heard = run.use.specific_graph and not run.specific_graph.transcripts
    if run.speech.backend == "none" and (run.use.text or heard or spoken):
        raise ValueError(
            "with no speech, set use.text and use.specific_graph to false, and take no spoken objects"
        )
    if (run.use.general_graph or run.use.specific_graph) and run.textkg.blocks < 2:
        raise ValueError(
            "with one block, knowledge cannot reach the external head: set textkg.blocks to 2 or more"
        )


SPEC = Spec(
    Settings,
    inputs,
    shared={"tokens": True},
    switches=("use", "masking"),
    check=check,
    exact_extractors=False,
)
