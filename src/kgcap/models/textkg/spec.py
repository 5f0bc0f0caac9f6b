"""TextKG's settings, and what it reads."""

from typing import Any, Self

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from kgcap.config.sections import Rate, Section, Share
from kgcap.config.spec import Spec, check_gist, check_speech, switched_on


class Settings(Section):
    width: PositiveInt = 768
    """The size of a token."""
    heads: PositiveInt = 12
    """Attention heads. They must divide the width."""
    feed_forward: PositiveInt = 768
    """The inner size of the feed-forward layers."""
    blocks: PositiveInt = 2
    """Blocks in each stream. Knowledge needs at least 2, or `copying`."""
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
    gist: bool = False
    """Our addition: the clip's gist replaces the video tokens, and is added to every word of the caption."""
    tied_words: bool = False
    """Our addition: both streams score a word through its vector, instead of by weights of its own."""
    copying: bool = False
    """Our addition: the model can also copy a word from the speech, a label, a triple or one of the nearest
    remembered captions. So it can write words that no training caption has."""
    swapped_nouns: Share = 0
    """Our addition: in training, this share of the English nouns that a caption shares with its inputs is
    replaced in both by another noun. So the model must read them."""
    tuned_words: bool = True
    """False, our addition, keeps the word vectors as published, so that seen and unseen words stay alike."""
    seconds_before: NonNegativeFloat = 0
    """Our addition: also read what is said this long before a clip."""
    seconds_after: NonNegativeFloat = 0
    """And this long after it."""

    @property
    def hears_around(self) -> bool:
        return bool(self.seconds_before or self.seconds_after)

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        return self


def inputs(run: Any) -> list[str]:
    return [*switched_on(run.use), "words"]


def check(run: Any) -> None:
    check_speech(run)
    check_gist(run, "textkg", run.use.video)
    if (run.use.general_graph or run.use.specific_graph) and run.textkg.blocks < 2 and not run.textkg.copying:
        raise ValueError(
            "with one block, knowledge cannot reach the external head: set textkg.blocks to 2 or more"
        )


def wide_words(run: Any) -> bool:
    return bool(run.textkg.copying or run.textkg.hears_around)


SPEC = Spec(
    Settings,
    inputs,
    shared={"tokens": True},
    switches=("use", "masking"),
    check=check,
    wide_words=wide_words,
    exact_extractors=False,
)
