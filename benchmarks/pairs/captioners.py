"""Both captioners at the papers' sizes, with seeded weights, on real clips."""

from functools import cache

import torch

from kgcap.config.schema import Backbone, Training
from kgcap.models.cat.network import Cat
from kgcap.models.textkg.network import TextKG
from kgcap.models.textkg.tokens import Sizes
from kgcap.training.examples import Examples
from pairs.inputs import Prepared, msrvtt, prepare

# The few clips at hand have few words. An output layer of their size would make every caption too cheap.
WORDS = 24_000


@cache
def _textkg_inputs() -> Prepared:
    return prepare(msrvtt("with-audio"), regions={"short_side": 224}, textkg={"blocks": 3})


def textkg() -> tuple[TextKG, Examples, Training]:
    """MSR-VTT's three blocks, on two frames a second with six regions each and five triples for a region."""
    prepared = _textkg_inputs()
    examples = Examples(prepared.sources, prepared.recipe)
    torch.manual_seed(0)
    sizes = examples.captioner.description["sizes"] | {"writable_words": WORDS, "trained_words": WORDS}
    model = TextKG(prepared.recipe.textkg, Sizes(**sizes))
    return model, examples, prepared.recipe.training


def cat(frames: int, layers: int) -> tuple[Cat, Examples, Training]:
    """Video Swin-T on pixels, and all of BERT's WordPieces."""
    prepared = prepare(
        msrvtt("with-audio"),
        captioner={"backend": "cat"},
        backbone={"backend": "timm", "frames": frames},  # for its frames: Swin's weights are a download
        concepts={"vocabulary": "all"},
        cat={"layers": layers},
    )
    swin = Backbone(backend="swin", model="tiny", frames=frames, weights="seeded")
    recipe = prepared.recipe.model_copy(update={"backbone": swin})
    examples = Examples(prepared.sources, recipe)
    torch.manual_seed(0)
    model = examples.captioner.network(
        examples.captioner.concept_shares(examples.data, examples.clips("train"))
    )
    return model, examples, recipe.training
