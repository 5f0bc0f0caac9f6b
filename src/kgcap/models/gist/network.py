"""A pre-norm decoder with the clip's gist added to every word, and its output tied to the word vectors."""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from kgcap.models.features import Gist, hinted
from kgcap.models.gist.spec import Settings
from kgcap.models.interface import WHOLE, Captions, Network, Share, Tensors
from kgcap.models.layers import Cache, Layer, sinusoids, visible_after


@dataclass(frozen=True)
class Context(Tensors):
    frames: Tensor  # (clips, steps, size)
    has_frame: Tensor  # (clips, steps); none for added text
    summary: Tensor  # (clips, size)
    remembered: Tensor | None = None  # (clips, words), for hints


@dataclass(frozen=True)
class State:
    gist: Tensor  # (clips, 1, width)
    words: list[Cache]
    visible: Tensor  # (clips, hypotheses, cached words)
    lifts: Tensor | None  # (clips, words)
    position: int = 0


class Decoder(Network[Context, State]):
    def __init__(self, settings: Settings, words: int, gist: Gist) -> None:
        super().__init__()
        self.gist, self.words, self.norm = (
            gist,
            nn.Embedding(words, settings.width),
            nn.LayerNorm(settings.width),
        )
        self.bias = nn.Parameter(torch.zeros(words))
        self.layers = nn.ModuleList(
            Layer(settings.width, settings.heads, settings.feed_forward, settings.dropout)
            for _ in range(settings.layers)
        )
        nn.init.normal_(self.words.weight, std=0.02)

    def encode(self, context: Context) -> State:
        gist = self.gist(context.frames, context.has_frame, context.summary)
        no_words = [Cache.of(layer.project(gist[:, :0])) for layer in self._layers()]
        return State(gist, no_words, context.has_frame[:, None, :0], self.gist.lifts(context.remembered))

    def read(self, state: State, words: Tensor, positions: Tensor, visible: Tensor) -> tuple[Tensor, State]:
        width, caches = self.words.embedding_dim, []
        tokens = self.words(words) * width**0.5 + 0.3 * sinusoids(positions, width) + state.gist
        for layer, cache in zip(self._layers(), state.words, strict=True):
            normed = layer.attention_norm(tokens)
            caches.append(cache.join(layer.project(normed)))
            tokens = tokens + layer.dropout(layer.attend(normed, caches[-1].held, visible))
            tokens = tokens + layer.dropout(layer.feed_forward(layer.output_norm(tokens)))
        return self.norm(tokens), replace(state, words=caches, visible=visible)

    def loss(self, context: Context, captions: Captions, share: Share = WHOLE) -> Tensor:
        tokens, state = self.read(
            self.encode(context), captions.words, captions.positions, captions.visible()
        )
        used = captions.has_target()
        return share.words * F.cross_entropy(self._logits(state, tokens[used], used), captions.targets[used])

    def next_word(self, state: State, words: Tensor, parents: Tensor) -> tuple[Tensor, State]:
        positions = torch.full_like(words, state.position)
        tokens, state = self.read(state, words, positions, visible_after(state.visible, parents))
        return self._logits(state, tokens).log_softmax(-1), replace(state, position=state.position + 1)

    def _logits(self, state: State, tokens: Tensor, used: Tensor | None = None) -> Tensor:
        logits = F.linear(tokens, self.words.weight, self.bias).float()
        return hinted(self.gist, logits, tokens, state.lifts, used)

    def _layers(self) -> list[Layer]:
        return [layer for layer in self.layers if isinstance(layer, Layer)]
