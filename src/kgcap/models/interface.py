"""What the training loop and the search ask of a network, and the tensors that they give it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from kgcap.config.schema import Training
from kgcap.data.arrays import Array, stack_padded
from kgcap.models.tokenizer import STORED_MARKS, Marks


@dataclass(frozen=True)
class Tensors:
    def to(self, device: torch.device) -> Self:
        return self._map(lambda tensor: tensor.to(device, non_blocking=tensor.is_cpu))

    def pin_memory(self) -> Self:
        """In memory from which a GPU copies while it computes."""
        return self._map(Tensor.pin_memory)

    def _map(self, change: Callable[[Tensor], Tensor]) -> Self:
        return replace(
            self, **{name: change(part) for name, part in vars(self).items() if torch.is_tensor(part)}
        )


@dataclass(frozen=True)
class Captions(Tensors):
    """All captions of a clip, end to end in one row, so that one context serves them all.

    Each tensor is (clips, slots). A spare slot holds the pad mark, as does the target of a slot without one.
    """

    words: Tensor  # the start mark, then the words
    targets: Tensor  # usually the next word; for CAT, the one that was masked
    positions: Tensor  # from zero in each caption
    marks: Marks = STORED_MARKS

    @classmethod
    def pack(cls, rows: Sequence[Array], marks: Marks) -> Self:
        """From each clip's slots, as (word, target, position)."""
        spare = np.array([marks.pad, marks.pad, 0])
        slots = stack_padded([row - spare for row in rows]) + spare
        words, targets, positions = torch.from_numpy(slots).unbind(-1)
        return cls(words, targets, positions, marks)

    def counts(self) -> Tensor:
        """(clips,): how many captions each has."""
        return (self.words == self.marks.start).sum(dim=1)

    def has_target(self) -> Tensor:
        return self.targets != self.marks.pad

    def visible(self) -> Tensor:
        """(clips, slots, slots): a slot reads itself and the earlier slots of its own caption."""
        slots = torch.arange(self.positions.shape[1], device=self.positions.device)
        return (slots <= slots[:, None]) & (slots >= (slots - self.positions)[..., None])


class Share(NamedTuple):
    """How much of a step's target words and captions one part of it holds."""

    words: float
    captions: float


WHOLE = Share(1.0, 1.0)


class Group(NamedTuple):
    """Weights that the optimiser treats alike."""

    decays: bool
    name: str = ""
    rate: float = 1.0  # as a multiple of the learning rate


ContextT = TypeVar("ContextT", bound=Tensors)
StateT = TypeVar("StateT")


class Trainable(nn.Module, ABC, Generic[ContextT]):
    @abstractmethod
    def loss(self, context: ContextT, captions: Captions, share: Share = WHOLE) -> Tensor:
        """The losses of a step's parts add up to that of the whole."""

    def optimiser_group(self, name: str, weight: Tensor, settings: Training) -> Group:
        """Biases, norms and type vectors do not decay."""
        return Group(decays=weight.ndim > 1)


class Network(Trainable[ContextT], Generic[ContextT, StateT]):
    @abstractmethod
    def encode(self, context: ContextT) -> StateT:
        """The state before the first word: one empty hypothesis for each clip."""

    @abstractmethod
    def next_word(self, state: StateT, words: Tensor, parents: Tensor) -> tuple[Tensor, StateT]:
        """Extend the hypotheses `parents` by `words`, both (clips, beams).

        Returns log probabilities of the word after, (clips, beams, vocabulary), and the new state.
        Only the state of `encode` may be extended twice.
        """

    def usual_feature(self) -> Array | None:
        """The buffer `centre`, in a network that takes the training clips' mean from every feature."""
        centres = (own for name, own in self.named_buffers() if name.rpartition(".")[2] == "centre")
        return next((own.float().cpu().numpy() for own in centres), None)
