"""Hints from the memory: a word gains by how much more often than usual the clip's neighbours use it.

They have one learnt gate and no weight for any word, so they also work for a word seen in one training clip.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from kgcap.data.arrays import Array
from kgcap.data.clip_inputs import ClipInputs
from kgcap.models.tokenizer import Tokenizer

DOUBT = 0.3  # the weight of a word's usual share, beside its share for the clip
LEAST_SHARE = 2e-4  # keeps the ratio finite for a word that no training clip remembers


class RememberedWords:
    """For each word, the weighted share of a clip's remembered captions that hold it."""

    def __init__(self, tokenizer: Tokenizer, words: int) -> None:
        self.words, self._marks = words, [tokenizer.marks.end, *tokenizer.marks.unwritten]
        self._ids = lru_cache(2**18)(lambda caption: np.unique([*tokenizer.encode(caption), *self._marks]))

    def __call__(self, clips: Sequence[ClipInputs]) -> Tensor:
        """(clips, words). A clip that remembers nothing has only zeros."""
        return torch.from_numpy(np.stack([self._shares(clip) for clip in clips]).astype(np.float32))

    def _shares(self, clip: ClipInputs) -> Array:
        if not clip.memory or not len(clip.memory.captions):
            return np.zeros(self.words)
        ids = [self._ids(caption) for caption in clip.memory.captions]
        weights = np.repeat(clip.memory.weights(), [len(own) for own in ids])
        return np.bincount(np.concatenate(ids), weights, self.words)[: self.words]


class Hints(nn.Module):
    usual: Tensor  # the training clips' mean shares

    def __init__(self, words: int, width: int) -> None:
        super().__init__()
        self.register_buffer("usual", torch.zeros(words))
        self.gate, self.gate_bias = nn.Parameter(torch.zeros(width)), nn.Parameter(torch.tensor(-0.4))

    def lifts(self, shares: Tensor) -> Tensor:
        """(clips, words), as logarithms."""
        ratios = (shares / (self.usual + LEAST_SHARE) + DOUBT) / (1 + DOUBT)
        return ratios.log() * shares.any(dim=1, keepdim=True)

    def forward(self, logits: Tensor, tokens: Tensor, lifts: Tensor, used: Tensor | None) -> Tensor:
        """The logits of `tokens`, which are (clips, n, width) or, in training, the `used` ones of those.

        Each token decides how much of the lifts it takes, but never less than none. Where clips share their
        captions, a training clip remembers all but the right one, and would teach the model to avoid them.
        """
        gates = F.softplus(tokens @ self.gate + self.gate_bias)[..., None].float()
        if used is None:
            return torch.addcmul(logits, gates, lifts[:, None])
        return torch.addmm(logits, gates * F.one_hot(used.nonzero()[:, 0], len(lifts)), lifts)
