"""CAT, for the train and predict stages."""

from typing import Any

import torch

from kgcap.config.backends import backend_module
from kgcap.config.schema import Recipe
from kgcap.models.cat.backbones.interface import Network
from kgcap.models.cat.network import Cat
from kgcap.store.model import open_weights
from kgcap.store.sources import Sources
from kgcap.training.cat_examples import CatExamples


def open_examples(sources: Sources, recipe: Recipe) -> CatExamples:
    return CatExamples(sources, recipe)


def describe(examples: CatExamples) -> dict[str, Any]:
    return {"stored_size": examples.stored_size, "words": examples.pieces.names}


def build(recipe: Recipe, examples: CatExamples, weights: dict[str, torch.Tensor] | None = None) -> Cat:
    """With trained `weights`, or else ready to train."""
    if weights is not None:
        return restore(recipe, examples.stored_size, weights)
    shares = examples.concept_shares(examples.clips("train"))
    return Cat(recipe.cat, pretrained_backbone(recipe, examples), shares)


def restore(recipe: Recipe, stored_size: int, weights: dict[str, torch.Tensor]) -> Cat:
    model = Cat(recipe.cat, bare_backbone(recipe, stored_size), weights["video.is_concept"].float())
    model.load_state_dict(weights, strict=True)
    return model


def pretrained_backbone(recipe: Recipe, examples: CatExamples) -> Network:
    backbone, files = bare_backbone(recipe, examples.stored_size), examples.sources.backbone
    backbone.load_state_dict(open_weights(files[0], "backbone")[0] if files else {}, strict=True)
    return backbone.requires_grad_(recipe.training.backbone_rate > 0)


def bare_backbone(recipe: Recipe, stored_size: int) -> Network:
    return backend_module("backbone", recipe.backbone.backend).build(recipe.backbone, stored_size)
