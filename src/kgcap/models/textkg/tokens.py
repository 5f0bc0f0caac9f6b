"""TextKG's five kinds of token (section 3.3 of the paper)."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from kgcap.models.interface import Tensors
from kgcap.models.layers import sinusoids
from kgcap.models.textkg.spec import Settings
from kgcap.store.vocabulary import PAD


@dataclass(frozen=True)
class Sizes:
    """What the data decides. A feature size of 0 means that the run has no such token."""

    video: int
    region: int
    word: int
    writable_words: int
    trained_words: int
    relations: int


@dataclass(frozen=True)
class Context(Tensors):
    """All that a batch of clips offers but captions. Word ids are padded with PAD. Any length may be 0."""

    video: Tensor  # (clips, steps, size)
    has_video: Tensor  # (clips, steps)
    regions: Tensor  # (clips, regions, size)
    has_region: Tensor  # (clips, regions)
    labels: Tensor  # (clips, regions, words)
    far_ends: Tensor  # (clips, regions, triples, words)
    relations: Tensor  # (clips, regions, triples); 0 for a relation not seen in training
    transcript: Tensor  # (clips, words)
    summary: Tensor | None = None  # (clips, size): the memory's, for a gist
    remembered: Tensor | None = None  # (clips, words), for its hints
    nearest: Tensor | None = None  # (clips, captions, words): the memory's, for copying
    outside: Tensor | None = None  # (clips, words): 1 for speech before the clip, and 2 for after it


class WordVectors(nn.Module):
    """Words seen in training are fine-tuned. Later ids keep their pretrained vectors, and are no weights."""

    unseen: Tensor

    def __init__(self, words: int, size: int) -> None:
        super().__init__()
        self.tuned = nn.Embedding(words, size)
        self.register_buffer("unseen", torch.empty(0, size), persistent=False)

    @property
    def count(self) -> int:
        return self.tuned.num_embeddings + len(self.unseen)

    def forward(self, ids: Tensor) -> Tensor:
        if not len(self.unseen):
            return self.tuned(ids)
        count = self.tuned.num_embeddings
        tuned, unseen = self.tuned(ids.clamp(max=count - 1)), self.unseen[(ids - count).clamp(min=0)]
        return torch.where((ids < count)[..., None], tuned, unseen)

    def among(self, *groups: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The vectors of the distinct words, and each group as rows of them. PAD keeps its number, 0.

        Each look into the whole table costs a gradient of its size, so a batch looks once.
        """
        padded = F.pad(torch.cat([ids.flatten() for ids in groups]), (0, 1), value=PAD)
        distinct, rows = padded.unique(return_inverse=True)
        parts = rows[:-1].split([ids.numel() for ids in groups])
        return self(distinct), [part.view_as(ids) for part, ids in zip(parts, groups, strict=True)]


class Projection(nn.Module):
    """One kind of token: its own projection, its type vector and, if given, positions."""

    def __init__(self, size: int, settings: Settings) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.LayerNorm(size),
            nn.Dropout(settings.dropout),
            nn.Linear(size, settings.width),
            nn.ReLU(),
            nn.LayerNorm(settings.width),
        )
        self.kind = nn.Parameter(torch.randn(settings.width) * settings.init_std)

    def forward(self, inputs: Tensor, positions: Tensor | None = None) -> Tensor:
        tokens = self.layers(inputs) + self.kind
        return tokens if positions is None else tokens + sinusoids(positions, tokens.shape[-1])


class Embedder(nn.Module):
    def __init__(self, settings: Settings, sizes: Sizes) -> None:
        super().__init__()
        self.width = settings.width
        self.words = WordVectors(sizes.trained_words, sizes.word)
        self.words.requires_grad_(settings.tuned_words)
        self.outside = nn.Embedding(3, self.width) if settings.hears_around else None
        self.relations = nn.Embedding(sizes.relations + 1, sizes.word, padding_idx=0)
        self.video = Projection(sizes.video, settings) if sizes.video and not settings.gist else None
        self.region = Projection(sizes.region + sizes.word, settings)
        self.transcript, self.knowledge, self.caption = (Projection(sizes.word, settings) for _ in range(3))

    def forward(self, context: Context) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Video, regions and transcript as (clips, n, width); knowledge as (clips, n, triples, width)."""
        video = context.video.new_zeros(len(context.video), 0, self.width)
        if self.video is not None:
            video = self.video(context.video, _positions(context.video))
        vectors, (labels, spoken, far_ends) = self.words.among(
            context.labels, context.transcript, context.far_ends
        )
        # Each half is normalised alone, as word vectors may be twenty times smaller than features.
        halves = context.regions, _mean(labels, vectors)
        regions = self.region(torch.cat([F.layer_norm(half, half.shape[-1:]) for half in halves], dim=-1))
        transcript = self.transcript(F.embedding(spoken, vectors), _positions(context.transcript))
        if self.outside is not None:
            transcript = transcript + self.outside(context.outside)
        knowledge = self.knowledge(_mean(far_ends, vectors) + self.relations(context.relations))
        return video, regions, transcript, knowledge


def _mean(rows: Tensor, vectors: Tensor) -> Tensor:
    """(..., words) -> (..., size)"""
    if not rows.numel():
        return vectors.new_zeros(*rows.shape[:-1], vectors.shape[1])
    return F.embedding_bag(rows.flatten(0, -2), vectors, mode="mean", padding_idx=PAD).view(
        *rows.shape[:-1], -1
    )


def _positions(tokens: Tensor) -> Tensor:
    return torch.arange(tokens.shape[1], device=tokens.device)
