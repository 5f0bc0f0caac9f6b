"""The parts of a post-norm transformer."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SPARE_TOKENS = 32


class Keys(NamedTuple):
    """Keys and values, each (clips, heads, tokens, head width)."""

    keys: Tensor
    values: Tensor


class Cache(NamedTuple):
    """The keys of the first `length` tokens of `store`. Decoding adds words to the rest without a copy.

    So of the caches that are joined from one, only the latest is valid.
    """

    store: Keys
    length: int

    @classmethod
    def of(cls, keys: Keys) -> "Cache":
        return cls(keys, keys.keys.shape[2])

    @property
    def held(self) -> Keys:
        return Keys(*(part[:, :, : self.length] for part in self.store))

    def join(self, more: Keys) -> "Cache":
        store, end = self.store, self.length + more.keys.shape[2]
        if torch.is_grad_enabled():
            return Cache(Keys(*(torch.cat(pair, dim=2) for pair in zip(self.held, more, strict=True))), end)
        if end > store.keys.shape[2]:
            store = Keys(*(F.pad(part, (0, 0, 0, end - self.length + SPARE_TOKENS)) for part in self.held))
        for part, new in zip(store, more, strict=True):
            part[:, :, self.length : end] = new
        return Cache(store, end)


def visible_after(visible: Tensor, parents: Tensor) -> Tensor:
    """Which cached words each new hypothesis reads: its parent's, and its own last."""
    clips, beams = parents.shape
    itself = torch.eye(beams, dtype=torch.bool, device=parents.device).expand(clips, -1, -1)
    return torch.cat([visible[torch.arange(clips, device=parents.device)[:, None], parents], itself], dim=-1)


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """(...) -> (..., width), with sines at even places and cosines at odd ones."""
    angles = positions[..., None] * 10_000 ** (-torch.arange(0, width, 2, device=positions.device) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(-2)[..., :width]


class Layer(nn.Module):
    """Attention and a feed-forward network. Keys are made apart from queries, so that they can be kept."""

    def __init__(self, width: int, heads: int, feed_forward: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))
        self.attention_norm, self.output_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, feed_forward), nn.GELU(), nn.Linear(feed_forward, width)
        )
        self.dropout = nn.Dropout(dropout)

    def split(self, tokens: Tensor) -> Tensor:
        """(clips, ..., width) -> (clips, heads, ..., head width)"""
        return tokens.unflatten(-1, (self.heads, tokens.shape[-1] // self.heads)).movedim(-2, 1)

    def project(self, tokens: Tensor) -> Keys:
        return Keys(self.split(self.key(tokens)), self.split(self.value(tokens)))

    def forward(self, tokens: Tensor, source: Keys, allowed: Tensor) -> Tensor:
        """`tokens` (clips, rows, width) read `source` where `allowed` (clips, rows or 1, keys)."""
        if not tokens.numel() or not allowed.numel():
            return self.finish(tokens)
        # A row with no key gets an output of zero. It reads all keys first, lest its softmax be NaN.
        reads = allowed.any(dim=-1, keepdim=True)
        return self.finish(tokens, self.attend(tokens, source, allowed | ~reads) * reads)

    def attend(self, tokens: Tensor, source: Keys, mask: Tensor) -> Tensor:
        """The attention's output. `mask` says which keys are allowed, or is added to their scores."""
        read = F.scaled_dot_product_attention(
            self.split(self.query(tokens)),
            *source,
            attn_mask=mask[:, None],
            dropout_p=self.dropout.p if self.training else 0.0,
        )
        return self.merge(read)

    def merge(self, read: Tensor) -> Tensor:
        """(clips, heads, ..., head width) -> the attention's output, (clips, ..., width)"""
        return self.output(read.movedim(1, -2).flatten(-2))

    def finish(self, tokens: Tensor, attention: Tensor | None = None) -> Tensor:
        """All that follows the attention. None is the zero output of rows that read nothing."""
        tokens = self.attention_norm(tokens if attention is None else tokens + self.dropout(attention))
        return self.output_norm(tokens + self.dropout(self.feed_forward(tokens)))
