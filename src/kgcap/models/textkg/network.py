"""TextKG (Gu et al., CVPR 2023): an external and an internal stream, joined by cross-attention.

The external stream holds regions, their knowledge and the transcript; the internal one, video and the
transcript. Neither reads the caption, so `encode` runs them once and keeps the keys that captions read.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from kgcap.models.features import GIST_SCALE, Gist, hinted
from kgcap.models.interface import WHOLE, Captions, Network, Share
from kgcap.models.layers import Cache, Keys, Layer, visible_after
from kgcap.models.textkg.copying import Pointer, Slots, copy_loss, cues_of, probabilities
from kgcap.models.textkg.spec import Settings
from kgcap.models.textkg.tokens import Context, Embedder, Sizes
from kgcap.store.vocabulary import PAD


class Block(nn.Module):
    """A cross layer is named after the stream whose rows it updates."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.external, self.internal, self.external_cross, self.internal_cross = (
            Layer(settings.width, settings.heads, settings.feed_forward, settings.dropout) for _ in range(4)
        )


class BlockKeys(NamedTuple):
    """What each layer of a block offers a caption word: the context's keys, then those of earlier words."""

    external: Cache
    internal: Cache
    external_cross: Cache
    internal_cross: Cache


@dataclass(frozen=True)
class State:
    """The keys of all hypotheses share one cache. `visible` says whose they are, so it is never reordered."""

    blocks: list[BlockKeys]
    has_external: Tensor  # (clips, 1, regions + transcript)
    has_internal: Tensor  # (clips, 1, video + transcript)
    visible: Tensor  # (clips, hypotheses, cached words)
    position: int = 0
    gist: Tensor | None = None  # (clips, 1, width)
    lifts: Tensor | None = None  # (clips, words)
    tied: Tensor | None = None  # (words, width): the output layer, if it is tied
    slots: Slots | None = None
    written: Tensor | None = None  # (clips, cached words), for copying


def read_with_knowledge(
    layer: Layer, tokens: Tensor, source: Keys, present: Tensor, triples: Keys, has_triple: Tensor
) -> Tensor:
    """The external stream's self-attention, without a dense matrix over the knowledge tokens.

    A region reads `source` (regions, then transcript) and its own triples. `has_triple` is
    (clips, regions, ranks), and `tokens` begins with those regions. `triples` has a row for each true one.
    """
    count, ranks = has_triple.shape[1:]
    if not count * ranks:
        return layer(tokens, source, present)
    regions, own = tokens[:, :count], Keys(*(_spread(part, has_triple) for part in triples))
    queries = layer.split(layer.query(regions)) * own.keys.shape[-1] ** -0.5
    scores = torch.cat([queries @ source.keys.mT, (queries[..., None, :] * own.keys).sum(-1)], dim=-1)
    allowed = torch.cat([present.expand(-1, count, -1), has_triple], dim=-1)[:, None]
    # Only a padding row has no key, and nothing reads it: a finite fill keeps it from NaN.
    weights = layer.dropout(scores.masked_fill(~allowed, torch.finfo(scores.dtype).min).softmax(-1))
    read = weights[..., :-ranks] @ source.values + (weights[..., -ranks:, None] * own.values).sum(-2)
    regions = layer.finish(regions, layer.merge(read))
    return torch.cat([regions, layer(tokens[:, count:], source, present)], dim=1)


def read_own_region(layer: Layer, knowledge: Tensor, source: Keys, own: Keys, has_triple: Tensor) -> Tensor:
    """The same for `knowledge`, (triples, width). A triple reads its region and itself."""
    clips, regions, _ = has_triple.nonzero(as_tuple=True)
    rows = clips * source.keys.shape[2] + regions
    key, value = (part.transpose(1, 2).flatten(0, 1).index_select(0, rows) for part in source)
    queries = layer.split(layer.query(knowledge)) * key.shape[-1] ** -0.5
    weights = layer.dropout(torch.stack([(queries * key).sum(-1), (queries * own.keys).sum(-1)]).softmax(0))
    read = weights[0, ..., None] * value + weights[1, ..., None] * own.values
    return layer.finish(knowledge, layer.merge(read))


def _spread(rows: Tensor, has_triple: Tensor) -> Tensor:
    """(triples, heads, head width) -> (clips, heads, regions, ranks, head width)"""
    return rows.new_zeros(*has_triple.shape, *rows.shape[1:]).index_put_((has_triple,), rows).movedim(-2, 1)


class TextKG(Network[Context, State]):
    def __init__(self, settings: Settings, sizes: Sizes, gist: Gist | None = None) -> None:
        super().__init__()
        self.settings, self.sizes = settings, sizes
        self.embed = Embedder(settings, sizes)
        self.blocks = nn.ModuleList(Block(settings) for _ in range(settings.blocks))
        if settings.tied_words:
            self.tied = nn.Linear(sizes.word, settings.width)
            self.bias = nn.Parameter(torch.zeros(sizes.writable_words))
        else:
            self.external_head = nn.Linear(settings.width, sizes.writable_words)
            self.internal_head = nn.Linear(settings.width, sizes.writable_words)
        self.pointer = Pointer(settings.width, sizes.word) if settings.copying else None
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.normal_(module.weight, std=settings.init_std)
                nn.init.zeros_(module.bias)
        nn.init.normal_(self.embed.relations.weight[1:], std=settings.init_std)
        self.gist = gist

    def encode(self, context: Context) -> State:
        video, regions, transcript, knowledge = self.embed(context)
        gist, lifts, has_video = None, None, context.has_video
        if self.gist is not None:
            video = gist = self.gist(context.video, has_video, context.summary)
            has_video, lifts = has_video[:, :1], self.gist.lifts(context.remembered)
        external, internal = torch.cat([regions, transcript], dim=1), torch.cat([video, transcript], dim=1)
        has_word, has_triple = context.transcript != PAD, (context.far_ends != PAD).any(dim=-1)
        has_external = torch.cat([context.has_region, has_word], dim=1)[:, None]
        has_internal = torch.cat([has_video, has_word], dim=1)[:, None]

        knowledge, kept = knowledge[has_triple], []
        for block in self._blocks():
            own = block.external.project(external), block.internal.project(internal)
            triples = block.external.project(knowledge)
            external = read_with_knowledge(
                block.external, external, own[0], has_external, triples, has_triple
            )
            internal = block.internal(internal, own[1], has_internal)
            other = block.external_cross.project(internal), block.internal_cross.project(external)
            kept.append(BlockKeys(*map(Cache.of, (*own, *other))))
            if self.pointer is not None and block is self.blocks[-1]:
                knowledge = read_own_region(block.external, knowledge, own[0], triples, has_triple)
            elif block is not self.blocks[-1]:  # nothing else reads the context's last output
                external = block.external_cross(external, other[0], has_internal)
                internal = block.internal_cross(internal, other[1], has_external)
                knowledge = read_own_region(block.external, knowledge, own[0], triples, has_triple)
                knowledge = block.external_cross.finish(knowledge)
        state = State(kept, has_external, has_internal, has_external[..., :0], 0, gist, lifts, self._tied())
        if self.pointer is None:
            return state
        regions, transcript = external.split([regions.shape[1], transcript.shape[1]], dim=1)
        spread = knowledge.new_zeros(*has_triple.shape, knowledge.shape[1]).index_put(
            (has_triple,), knowledge
        )
        slots = self.pointer.slots(context, self.embed.words, transcript, regions, spread)
        return replace(state, slots=slots, written=context.transcript[:, :0])

    def read(
        self, state: State, words: Tensor, positions: Tensor, visible: Tensor
    ) -> tuple[Tensor, Tensor, State]:
        """Run caption words (clips, n), which read the context and, where `visible`, other words.

        Returns their last states in the external and the internal stream, and a cache that includes them.
        """
        tokens = self.embed.caption(self.embed.words(words), positions)
        external = internal = tokens if state.gist is None else tokens + GIST_SCALE * state.gist
        sees_external, sees_internal = (
            torch.cat([present.expand(-1, words.shape[1], -1), visible], dim=-1)
            for present in (state.has_external, state.has_internal)
        )
        kept = []
        for block, cached in zip(self._blocks(), state.blocks, strict=True):
            own = (
                cached.external.join(block.external.project(external)),
                cached.internal.join(block.internal.project(internal)),
            )
            external = block.external(external, own[0].held, sees_external)
            internal = block.internal(internal, own[1].held, sees_internal)
            other = (
                cached.external_cross.join(block.external_cross.project(internal)),
                cached.internal_cross.join(block.internal_cross.project(external)),
            )
            external = block.external_cross(external, other[0].held, sees_internal)
            internal = block.internal_cross(internal, other[1].held, sees_external)
            kept.append(BlockKeys(*own, *other))
        written = None if state.written is None else torch.cat([state.written, words], dim=1)
        return external, internal, replace(state, blocks=kept, visible=visible, written=written)

    def forward(self, context: Context, captions: Captions) -> tuple[Tensor, Tensor]:
        """Each stream's logits for the slots that have a target, (slots, vocabulary)."""
        external, internal, state = self.read(
            self.encode(context), captions.words, captions.positions, captions.visible()
        )
        used = captions.has_target()
        return self.score(state, external[used], internal[used], used)

    def score(
        self, state: State, external: Tensor, internal: Tensor, used: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        if state.tied is None:
            logits = self.external_head(external), self.internal_head(internal)
        else:
            logits = F.linear(external, state.tied, self.bias), F.linear(internal, state.tied, self.bias)
        return (
            hinted(self.gist, logits[0], external, state.lifts, used),
            hinted(self.gist, logits[1], internal, state.lifts, used),
        )

    def loss(self, context: Context, captions: Captions, share: Share = WHOLE) -> Tensor:
        """Equation 3."""
        targets, mix = captions.targets[captions.has_target()], self.settings.external_loss_share
        if self.pointer is None:
            external, internal = (
                F.cross_entropy(logits, targets, label_smoothing=self.settings.label_smoothing)
                for logits in self(context, captions)
            )
        else:
            external, internal = self._copy_losses(context, captions)
        return share.words * (mix * external + (1 - mix) * internal)

    def next_word(self, state: State, words: Tensor, parents: Tensor) -> tuple[Tensor, State]:
        """Equation 1, which mixes probabilities, not logits."""
        positions = torch.full_like(words, state.position)
        external, internal, state = self.read(state, words, positions, visible_after(state.visible, parents))
        logits = [own.float() for own in self.score(state, external, internal)]
        if slots := state.slots:
            pairs, readable = (
                zip(logits, self._point(state, words, external, internal), strict=True),
                self.embed.words.count,
            )
            external, internal = (probabilities(*pair, slots, readable) for pair in pairs)
        else:
            external, internal = (own.softmax(-1) for own in logits)
        mixed = torch.lerp(internal, external, self.settings.external_decode_share)
        never = mixed == 0  # most words, under copying; a CPU is slow at the logarithm of zero
        scores = mixed.masked_fill(never, 1).log().masked_fill(never, -torch.inf)
        return scores, replace(state, position=state.position + 1)

    def _point(self, state: State, words: Tensor, *streams: Tensor) -> list[Tensor]:
        assert self.pointer and state.slots and state.written is not None
        cues = cues_of(state.slots, words, state.written, state.visible)
        return [self.pointer(tokens, state.slots, cues) for tokens in streams]

    def _copy_losses(self, context: Context, captions: Captions) -> list[Tensor]:
        """Without label smoothing, which would pull against copying."""
        external, internal, state = self.read(
            self.encode(context), captions.words, captions.positions, captions.visible()
        )
        assert state.slots
        used = captions.has_target()
        targets, words = captions.targets[used], state.slots.words[used.nonzero()[:, 0]]
        logits = self.score(state, external[used], internal[used], used)
        pointed = self._point(state, captions.words, external, internal)
        return [
            copy_loss(own.float(), slots[used], words, targets)
            for own, slots in zip(logits, pointed, strict=True)
        ]

    def _tied(self) -> Tensor | None:
        if not self.settings.tied_words:
            return None
        vectors = self.embed.words.tuned.weight[: self.sizes.writable_words]
        return self.tied(F.layer_norm(vectors, vectors.shape[1:])) * self.settings.width**-0.5

    def _blocks(self) -> list[Block]:
        return [block for block in self.blocks if isinstance(block, Block)]
