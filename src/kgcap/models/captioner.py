"""What training, prediction and `kgcap caption` ask of a captioner. None of them knows which one it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from kgcap.config.backends import backend_module
from kgcap.config.schema import Decoding, Recipe
from kgcap.data.arrays import Array
from kgcap.data.clip_inputs import ClipInputs, Limits
from kgcap.data.stored_clips import StoredClips
from kgcap.models.interface import Captions, ContextT, Network, StateT
from kgcap.models.ranking import Candidate
from kgcap.models.sampling import sample
from kgcap.models.search import search
from kgcap.models.tokenizer import Tokenizer
from kgcap.store.clips import Clip
from kgcap.store.vocabulary import Vocabulary

Description = Mapping[str, Any]


class Decoded(NamedTuple):
    candidates: list[Candidate]
    concepts: dict[str, float] | None = None  # those that the captioner names, with their probabilities


class Captioner(ABC, Generic[ContextT, StateT]):
    """A package's `captioner.py` names its subclass as `CAPTIONER`. It holds no weights."""

    tokenizer: Tokenizer
    limits = Limits()
    spoken_words: int | None = None  # how many it reads, by which clips of similar length share a batch
    clips_at_once = 32  # in decoding

    def __init__(self, recipe: Recipe, description: Description, vocabulary: Vocabulary | None) -> None:
        """`vocabulary` is the input `words`, if that is declared."""
        self.recipe, self.description = recipe, description
        self.settings = getattr(recipe, recipe.captioner.backend)
        self.longest_caption = recipe.tokens.caption_words  # in the tokenizer's ids

    @classmethod
    @abstractmethod
    def describe(cls, recipe: Recipe, data: StoredClips) -> Description:
        """What the data decides, such as sizes and words. The model's folder stores it as JSON."""

    @classmethod
    def extend(cls, description: Description, earlier: Description) -> Description:
        """For `training.init_from`: with the earlier model's words too. Extending again adds nothing."""
        if "words" not in description:
            return description
        return {**description, "words": list(dict.fromkeys([*description["words"], *earlier["words"]]))}

    @classmethod
    def row_names(cls, description: Description) -> Mapping[str, Sequence[str]]:
        """For each weight that has a row for each word, those words. Fine-tuning takes rows over by name."""
        return {}

    @abstractmethod
    def network(self) -> Network[ContextT, StateT]:
        """Untrained."""

    def start(self, data: StoredClips) -> Network[ContextT, StateT]:
        """The network that training begins with."""
        return self.network()

    def load(self, weights: Mapping[str, Tensor]) -> Network[ContextT, StateT]:
        network = self.network()
        network.load_state_dict(weights, strict=True)
        return network

    @abstractmethod
    def context(self, clips: Sequence[ClipInputs]) -> ContextT:
        """The clips as a batch of tensors."""

    def batch(
        self, clips: Sequence[ClipInputs], captions: Sequence[Sequence[str]], randoms: Sequence[Generator]
    ) -> tuple[ContextT, Captions]:
        """For training. Each clip has its own generator, so that it is treated the same in any batch."""
        return self.context(clips), self.next_words(captions)

    def text_clips(self, data: StoredClips) -> dict[Clip, ClipInputs]:
        """More captions to train on, with what stands for their inputs. Their `video` is empty."""
        return {}

    def next_words(self, captions: Sequence[Sequence[str]]) -> Captions:
        """Each clip's captions, with the word after each as its target."""
        marks, rows = self.tokenizer.marks, []
        for own in captions:
            slots: list[tuple[int, int, int]] = []
            for caption in own:
                ids = self.tokenizer.encode(caption)[: self.longest_caption]
                slots += zip([marks.start, *ids], [*ids, marks.end], range(len(ids) + 1), strict=True)
            rows.append(np.array(slots))
        return Captions.pack(rows, marks)

    @torch.inference_mode()
    def decode(
        self, network: Network[ContextT, StateT], clips: Sequence[ClipInputs], settings: Decoding
    ) -> list[Decoded]:
        device = next(network.parameters()).device
        state = network.encode(self.context(clips).to(device))
        find = sample if settings.ranker == "agreement" else search
        found = find(network, state, len(clips), self.longest_caption, self.tokenizer.marks, settings, device)
        return [
            Decoded(
                [Candidate(self.tokenizer.decode(ids), score) for ids, score in own],
                self.concepts(state, row),
            )
            for row, own in enumerate(found)
        ]

    def concepts(self, state: StateT, row: int) -> dict[str, float] | None:
        """Those of one encoded clip, best first."""
        return None

    def add_words(self, network: Any, clip: ClipInputs, embed: Callable[[list[str]], Array]) -> None:
        """Before a clip of a new video, whose inputs may hold words that the dataset lacks."""


def captioner_class(recipe: Recipe) -> type[Captioner[Any, Any]]:
    return backend_module("captioner", recipe.captioner.backend).CAPTIONER
