"""CAT, for the train and predict stages."""

from typing import Any

import torch

from kgcap.backbones.interface import Network
from kgcap.backends import backend_module
from kgcap.config import Recipe
from kgcap.models.cat import Cat
from kgcap.store.sources import Sources
from kgcap.training.cat_examples import CatExamples


def open_examples(sources: Sources, recipe: Recipe) -> CatExamples:
    return CatExamples(sources, recipe)


def describe(examples: CatExamples) -> dict[str, Any]:
    return {"stored_size": examples.stored_size, "words": examples.pieces.names}


def load_backbone(recipe: Recipe, examples: CatExamples, pretrained: bool) -> Network:
    module = backend_module("backbone", recipe.backbone.backend)
    backbone: Network = module.load(recipe.backbone, examples.stored_size, pretrained)
    return backbone.requires_grad_(recipe.training.backbone_rate > 0)


def build(recipe: Recipe, examples: CatExamples, weights: dict[str, torch.Tensor] | None = None) -> Cat:
    """With trained `weights`, or else ready to train."""
    backbone = load_backbone(recipe, examples, pretrained=weights is None)
    if weights is None:
        return Cat(recipe.cat, backbone, examples.concept_shares(examples.clips("train")))
    model = Cat(recipe.cat, backbone, weights["video.is_concept"].float())
    model.load_state_dict(weights, strict=True)
    return model
