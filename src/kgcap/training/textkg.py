"""TextKG, for the train and predict stages."""

from dataclasses import asdict
from typing import Any

import torch

from kgcap.config.schema import Recipe
from kgcap.models.textkg.network import TextKG
from kgcap.models.textkg.tokens import Sizes
from kgcap.store.sources import Sources
from kgcap.store.vocabulary import Vocabulary
from kgcap.training.examples import Examples


def open_examples(sources: Sources, recipe: Recipe) -> Examples:
    return Examples(sources, recipe.tokens)


def describe(examples: Examples) -> dict[str, Any]:
    vocabulary = examples.vocabulary
    return {
        "sizes": asdict(examples.sizes),
        "relations": vocabulary.relations,
        "words": vocabulary.words[: vocabulary.trained],
    }


def build(recipe: Recipe, examples: Examples, weights: dict[str, torch.Tensor] | None = None) -> TextKG:
    """With trained `weights`, or else ready to train."""
    return assemble(recipe, examples.sizes, examples.vocabulary, weights)


def assemble(
    recipe: Recipe, sizes: Sizes, vocabulary: Vocabulary, weights: dict[str, torch.Tensor] | None
) -> TextKG:
    model = TextKG(getattr(recipe, recipe.captioner.backend), sizes)
    vectors, trained = torch.from_numpy(vocabulary.vectors), vocabulary.trained
    model.embed.words.tuned.weight.data.copy_(vectors[:trained])
    model.embed.words.unseen = vectors[trained:]
    if weights is not None:
        model.load_state_dict(weights, strict=True)
    return model
