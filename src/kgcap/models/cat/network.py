"""CAT: a video transformer, a concept parser, and a caption transformer with a multi-modal graph.

The paper runs [words; concepts; video] as one sequence. Concepts and video never read words, so `encode`
runs them once and keeps the keys that words read.
"""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from kgcap.config.schema import Training
from kgcap.models.cat.backbones.interface import VideoEncoder
from kgcap.models.cat.graph import Graph
from kgcap.models.cat.spec import Settings
from kgcap.models.cat.video import VideoParser, concept_loss, initialise, optimiser_group
from kgcap.models.features import GIST_SCALE, Gist, hinted
from kgcap.models.interface import WHOLE, Captions, Group, Network, Share, Tensors
from kgcap.models.layers import Cache, Keys, Layer, visible_after
from kgcap.store.concepts import MASK
from kgcap.store.vocabulary import PAD

WORD, CONCEPT, VIDEO = range(3)


@dataclass(frozen=True)
class Context(Tensors):
    """Piece ids are padded with PAD."""

    video: Tensor  # what the backbone reads
    labels: Tensor  # (clips, labels): for the loss alone, so empty outside training
    concepts: Tensor  # (clips, top) in place of the parser's, or (clips, 0)
    summary: Tensor | None = None  # (clips, size): the memory's, for a gist
    remembered: Tensor | None = None  # (clips, pieces), for its hints


@dataclass(frozen=True)
class State:
    """The keys of all hypotheses share one cache. `visible` says whose they are, so it is never reordered."""

    keys: list[Cache]  # for each layer: of the concepts, the video, then the words so far
    present: Tensor  # (clips, 1, concepts + video)
    concepts: Tensor  # (clips, top)
    logits: Tensor  # (clips, pieces)
    visible: Tensor  # (clips, hypotheses, cached words)
    position: int = 0
    gist: Tensor | None = None  # (clips, 1, width)
    lifts: Tensor | None = None  # (clips, pieces)


def run_layer(layer: Layer, tokens: Tensor, source: Keys, bias: Tensor, seen: list[Tensor] | None) -> Tensor:
    """Equation 2 and the rest of the layer. `seen` collects the attention, averaged over heads."""
    if seen is not None:
        scores = layer.split(layer.query(tokens)) @ source.keys.mT / source.keys.shape[-1] ** 0.5
        seen.append((scores + bias[:, None]).softmax(-1).mean(dim=1))
    return layer.finish(tokens, layer.attend(tokens, source, bias))


class Cat(Network[Context, State]):
    def __init__(
        self, settings: Settings, backbone: VideoEncoder, shares: Tensor, gist: Gist | None = None
    ) -> None:
        """With a `gist`, the backbone is given that as its one token."""
        super().__init__()
        self.settings, width = settings, settings.width
        self.pieces = nn.Embedding(len(shares), width)  # of words and concepts, and the output layer
        self.positions, self.kinds = nn.Embedding(settings.caption_pieces, width), nn.Embedding(3, width)
        self.embedded = nn.Sequential(nn.LayerNorm(width), nn.Dropout(settings.dropout))
        self.layers = nn.ModuleList(
            Layer(width, settings.heads, settings.feed_forward, settings.dropout)
            for _ in range(settings.layers)
        )
        self.head = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width))
        self.head_bias = nn.Parameter(torch.zeros(len(shares)))
        initialise(self, settings.init_std)
        self.video = VideoParser(backbone, settings, shares)
        self.graph = Graph(settings, self.video.top, backbone.tokens)
        self.gist = gist

    def encode(self, context: Context, seen: list[Tensor] | None = None) -> State:
        gist = lifts = None
        if self.gist is not None:
            lifts = self.gist.lifts(context.remembered)
            gist = self.gist(
                context.video, torch.ones_like(context.video[..., 0], dtype=torch.bool), context.summary
            )
        video, logits = self.video(context.video if gist is None else gist)
        concepts = context.concepts if context.concepts.numel() else self.video.best(logits)
        kinds = self.kinds.weight
        tokens = torch.cat(
            [self.embedded(self.pieces(concepts) + kinds[CONCEPT]), video + kinds[VIDEO]], dim=1
        )
        present = F.pad(concepts != PAD, (0, video.shape[1]), value=True)[:, None]
        bias, keys = self.graph(present), []
        for layer in self._layers():
            keys.append(layer.project(tokens))
            if layer is self.layers[-1]:  # nothing reads the context's last output
                break
            if self.settings.checkpointing and self.training:
                tokens = checkpoint(run_layer, layer, tokens, keys[-1], bias, None, use_reentrant=False)
            else:
                tokens = run_layer(layer, tokens, keys[-1], bias, seen)
        return State(
            [*map(Cache.of, keys)], present, concepts, logits, present[..., :0], gist=gist, lifts=lifts
        )

    def read(
        self,
        state: State,
        words: Tensor,
        positions: Tensor,
        visible: Tensor,
        seen: list[Tensor] | None = None,
    ) -> tuple[Tensor, list[Cache]]:
        """Run words (clips, n), which read the context and, where `visible`, other words.

        Returns their last states, and a cache that includes them.
        """
        tokens = self.embedded(self.pieces(words) + self.positions(positions) + self.kinds.weight[WORD])
        tokens = tokens if state.gist is None else tokens + GIST_SCALE * state.gist
        allowed = torch.cat([state.present.expand(-1, words.shape[1], -1), visible], dim=-1)
        bias, keys = torch.where(allowed, 0.0, -torch.inf), []
        for layer, cached in zip(self._layers(), state.keys, strict=True):
            keys.append(cached.join(layer.project(tokens)))
            tokens = run_layer(layer, tokens, keys[-1].held, bias, seen)
        return tokens, keys

    def predict(self, tokens: Tensor) -> Tensor:
        return F.linear(self.head(tokens), self.pieces.weight, self.head_bias).float()

    def loss(self, context: Context, captions: Captions, share: Share = WHOLE) -> Tensor:
        """Equation 3. A caption's slots hold its masked words, and have a target where a word was masked."""
        state, masked = self.encode(context), captions.has_target()
        tokens, _ = self.read(state, captions.words, captions.positions, captions.visible())
        tokens = tokens[masked]
        logits = hinted(self.gist, self.predict(tokens), tokens, state.lifts, masked)
        loss = share.words * F.cross_entropy(logits, captions.targets[masked])
        if self.video.top and not context.concepts.numel():  # a control does without the parser
            parsing = concept_loss(state.logits, context.labels, captions)
            loss += share.captions * self.settings.concept_loss * parsing
        if self.settings.graph:
            loss += share.captions * self.settings.graph_loss * self.graph.loss()
        return loss

    def next_word(
        self, state: State, words: Tensor, parents: Tensor, seen: list[Tensor] | None = None
    ) -> tuple[Tensor, State]:
        """Put each hypothesis's word where its [MASK] was, and after it a new [MASK], which is not kept."""
        beams, visible = words.shape[1], visible_after(state.visible, parents)
        if self.settings.objective == "next_word":
            tokens, kept = self.read(state, words, torch.full_like(words, state.position), visible, seen)
        else:
            itself = visible[..., -beams:]
            both = torch.cat([F.pad(visible, (0, beams)), torch.cat([visible, itself], dim=-1)], dim=1)
            slots = torch.cat([words, torch.full_like(words, MASK)], dim=1)
            positions = state.position + torch.arange(2, device=words.device).repeat_interleave(beams)
            tokens, keys = self.read(state, slots, positions, both, seen)
            kept = [Cache(cache.store, cache.length - beams) for cache in keys]
        logits = hinted(self.gist, self.predict(tokens[:, -beams:]), tokens[:, -beams:], state.lifts)
        logits[..., MASK] = -torch.inf
        return logits.log_softmax(-1), replace(state, keys=kept, visible=visible, position=state.position + 1)

    def optimiser_group(self, name: str, weight: Tensor, settings: Training) -> Group:
        return optimiser_group(name, weight, settings)

    def _layers(self) -> list[Layer]:
        return [layer for layer in self.layers if isinstance(layer, Layer)]
