"""transformers' SmolVLM behind kgcap's search, so that all hypotheses share one pass over the frames."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import DynamicCache

from kgcap.models.interface import WHOLE, Captions, Network, Share, Tensors

Keys = list[tuple[Tensor, Tensor]]  # and values, for each layer, with a row for each hypothesis
SHORTEST = 4  # tokens before brevity counts


@dataclass(frozen=True)
class Context(Tensors):
    """Of one clip, so nothing is padded."""

    prompt: Tensor  # (1, tokens)
    pixels: Tensor  # (1, frames, 3, side, side)


class State(NamedTuple):
    keys: Keys
    waiting: Tensor | None  # the prompt's last token, which stands for the start mark
    written: int = 0


class VideoLanguageModel(Network[Context, State]):
    ends: Tensor

    def __init__(self, model: Any, end: int, ends: Tensor, brevity: float) -> None:
        """The tokens `ends` finish a caption as `end` does."""
        super().__init__()
        self.model, self.end, self.brevity = model, end, brevity
        self.register_buffer("ends", ends, persistent=False)

    def encode(self, context: Context) -> State:
        _, keys = self._read(context.prompt[:, :-1], None, pixel_values=context.pixels.to(self.model.dtype))
        return State(keys, context.prompt[:, -1:])

    def next_word(self, state: State, words: Tensor, parents: Tensor) -> tuple[Tensor, State]:
        own = [(keys[parents[0]], values[parents[0]]) for keys, values in state.keys]
        logits, kept = self._read(words.T if state.waiting is None else state.waiting, own)
        scores = logits.float().log_softmax(-1)
        ending = scores[:, self.ends].logsumexp(-1) + self.brevity * (state.written >= SHORTEST)
        scores[:, self.ends], scores[:, self.end] = -torch.inf, ending
        return scores.log_softmax(-1)[None], State(kept, None, state.written + 1)

    def loss(self, context: Context, captions: Captions, share: Share = WHOLE) -> Tensor:
        raise TypeError("a video-language model is used as published")

    def _read(self, tokens: Tensor, earlier: Keys | None, **inputs: Tensor) -> tuple[Tensor, Keys]:
        """The cache goes by position, since transformers' releases name it differently."""
        cache = DynamicCache(earlier)
        read = self.model(tokens, None, None, cache, use_cache=True, logits_to_keep=1, **inputs)
        return read.logits[:, -1], [(layer.keys, layer.values) for layer in cache.layers]
