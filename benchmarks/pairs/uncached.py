"""Greedy decoding without a cache: for each word, every token of one clip goes through every layer.

These use the models' own weights and fused attention, embed the context only once, and run the output layer
on the last word alone.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from kgcap.models.cat import network as cat
from kgcap.models.textkg import tokens as textkg_tokens
from kgcap.models.textkg.network import TextKG
from kgcap.store.concepts import MASK
from kgcap.store.vocabulary import PAD

CAPTION, PLAIN, KNOWLEDGE, PADDING = range(4)
RELEASE_LENGTHS = 1814, 422  # of the external and the internal stream


class Stream:
    """A caption, then one stream's context, then padding. A triple's number is its region's."""

    def __init__(self, caption: Tensor, parts: list[tuple[int, Tensor, Tensor]], length: int) -> None:
        parts = [(CAPTION, caption, torch.arange(len(caption))), *parts]
        spare = max(0, length - sum(len(tokens) for _, tokens, _ in parts))
        parts.append((PADDING, caption.new_zeros(spare, caption.shape[1]), torch.arange(spare)))
        self.tokens = torch.cat([tokens for _, tokens, _ in parts])[None]
        self.kinds = torch.cat([torch.full([len(tokens)], kind) for kind, tokens, _ in parts])
        self.numbers = torch.cat([numbers for _, _, numbers in parts])

    def reads(self, other: "Stream") -> Tensor:
        """Who attends to whom."""
        rows, keys = self.kinds[:, None], other.kinds
        earlier = (rows == CAPTION) & (keys == CAPTION) & (other.numbers <= self.numbers[:, None])
        allowed = earlier | ((rows != KNOWLEDGE) & (keys == PLAIN))
        if other is self:
            linked = (rows == PLAIN) & (keys == KNOWLEDGE) & (self.numbers[:, None] == self.numbers)
            allowed |= linked | linked.T | torch.diag(self.kinds == KNOWLEDGE)
        return allowed[None]


class UncachedTextKG:
    def __init__(self, model: TextKG, lengths: tuple[int, int] = (0, 0)) -> None:
        self.model, self.lengths = model, lengths

    def encode(self, context: textkg_tokens.Context) -> tuple[list, Tensor]:
        """The context must be of one clip, so that it has no padding but that of its triples."""
        video, regions, transcript, knowledge = (tokens[0] for tokens in self.model.embed(context))
        has_triple = (context.far_ends[0] != PAD).any(dim=-1)
        said = PLAIN, transcript, torch.full([len(transcript)], -1)
        triples = KNOWLEDGE, knowledge[has_triple], has_triple.nonzero()[:, 0]
        external = [(PLAIN, regions, torch.arange(len(regions))), said, triples]
        internal = [(PLAIN, video, torch.arange(len(video))), said]
        return [external, internal], torch.empty(0, dtype=torch.int64)

    def next_word(self, state: tuple[list, Tensor], words: Tensor, parents: Tensor) -> tuple[Tensor, tuple]:
        model, parts, written = self.model, state[0], torch.cat([state[1], words[0]])
        caption = model.embed.caption(model.embed.words(written), torch.arange(len(written)))
        outer, inner = (Stream(caption, own, length) for own, length in zip(parts, self.lengths, strict=True))
        masks = outer.reads(outer), inner.reads(inner), outer.reads(inner), inner.reads(outer)
        x, y = outer.tokens, inner.tokens
        for block in model.blocks:
            x = block.external(x, block.external.project(x), masks[0])
            y = block.internal(y, block.internal.project(y), masks[1])
            x, y = (
                block.external_cross(x, block.external_cross.project(y), masks[2]),
                block.internal_cross(y, block.internal_cross.project(x), masks[3]),
            )
        last, share = slice(len(written) - 1, len(written)), model.settings.external_decode_share
        external, internal = model.external_head(x[:, last]), model.internal_head(y[:, last])
        return (share * external.softmax(-1) + (1 - share) * internal.softmax(-1)).log(), (parts, written)


class UncachedCat:
    """The paper's one sequence of words, concepts and video."""

    def __init__(self, model: cat.Cat) -> None:
        self.model = model

    def encode(self, context: cat.Context) -> tuple[Tensor, Tensor, Tensor]:
        model, kinds = self.model, self.model.kinds.weight
        video, logits = model.video(context.video)
        concepts = model.embedded(model.pieces(model.video.best(logits)) + kinds[cat.CONCEPT])
        tokens = torch.cat([concepts, video + kinds[cat.VIDEO]], dim=1)
        bias = model.graph(torch.ones(1, 1, tokens.shape[1], dtype=torch.bool))
        return tokens, bias, torch.empty(0, dtype=torch.int64)

    def next_word(self, state: tuple[Tensor, ...], words: Tensor, parents: Tensor) -> tuple[Tensor, tuple]:
        model, (context, among), written = self.model, state[:2], torch.cat([state[2], words[0]])
        count = len(written) + 1
        caption = model.pieces(F.pad(written, (0, 1), value=MASK)) + model.positions.weight[:count]
        tokens = torch.cat([model.embedded(caption + model.kinds.weight[cat.WORD])[None], context], dim=1)
        bias = F.pad(among, (count, 0, count, 0))
        bias[0, :, :count] = torch.full((tokens.shape[1], count), -torch.inf).triu(1)
        bias[0, count:, :count] = -torch.inf
        for layer in model.layers:
            tokens = cat.run_layer(layer, tokens, layer.project(tokens), bias, None)
        logits = model.predict(tokens[:, count - 1 : count])
        logits[..., MASK] = -torch.inf
        return logits.log_softmax(-1), (context, among, written)
