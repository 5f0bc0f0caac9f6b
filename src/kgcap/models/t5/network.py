"""T5 (Raffel et al. 2020) on transformers' layers, with an attention of our own.

In it, all captions or hypotheses of a clip read one copy of the encoder's keys.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import T5Config, T5ForConditionalGeneration

from kgcap.models.interface import WHOLE, Captions, Network, Share, Tensors
from kgcap.models.layers import Cache, Keys, visible_after
from kgcap.models.t5.spec import Settings

LORA_ALPHA = 32


@dataclass(frozen=True)
class Context(Tensors):
    text: Tensor  # (clips, pieces)
    video: Tensor  # (clips, steps, size)
    present: Tensor  # (clips, steps + pieces)


@dataclass(frozen=True)
class State:
    context: list[Keys]  # for each layer of the decoder
    present: Tensor  # (clips, 1, 1, steps + pieces)
    words: list[Cache]
    positions: Tensor  # (clips, cached words)
    visible: Tensor  # (clips, hypotheses, cached words)
    position: int = 0


class Adapted(nn.Module):
    """A fixed matrix with a trained change of low rank (Hu et al. 2022)."""

    def __init__(self, weight: Tensor, rank: int) -> None:
        super().__init__()
        self.weight, self.scale = weight, LORA_ALPHA / rank
        self.down, self.up = nn.Linear(weight.shape[1], rank, False), nn.Linear(rank, len(weight), False)
        nn.init.zeros_(self.up.weight)

    def forward(self, tokens: Tensor) -> Tensor:
        return F.linear(tokens, self.weight) + self.up(self.down(tokens) * self.scale)


class T5(Network[Context, State]):
    centre: Tensor

    def __init__(self, settings: Settings, config: Mapping[str, Any], video_size: int) -> None:
        """T5's own weights have no values until a state is loaded with `assign`."""
        super().__init__()
        self.settings, self.scales_output = settings, config.get("tie_word_embeddings", True)
        sizes = T5Config(**{**config, "dropout_rate": settings.dropout})
        if sizes.dense_act_fn == "gelu_new":  # the same function, in one step
            sizes.dense_act_fn = "gelu_pytorch_tanh"
        with torch.device("meta"):
            self.t5: Any = T5ForConditionalGeneration(sizes)
            self.t5.lm_head = nn.Linear(sizes.d_model, sizes.vocab_size, bias=False)
        del self.t5.encoder.embed_tokens, self.t5.decoder.embed_tokens
        self.t5.requires_grad_(not settings.rank)
        self.t5.encoder.block[: settings.frozen_layers].requires_grad_(False)
        tuned = [*self.t5.encoder.block[settings.frozen_layers :], *self.t5.decoder.block]
        for module in [part for block in tuned for part in block.modules()] if settings.rank else []:
            for name, part in module.named_children():
                if isinstance(part, nn.Linear):
                    setattr(module, name, Adapted(part.weight, settings.rank))
        self.video = nn.Linear(video_size, sizes.d_model) if video_size else None
        self.register_buffer("centre", torch.zeros(video_size))

    def encode(self, context: Context) -> State:
        tokens, encoder = self.t5.shared(context.text), self.t5.encoder
        if self.video is not None:  # as large as word vectors
            video = self.video(F.layer_norm(context.video - self.centre, self.centre.shape))
            tokens = torch.cat([video * self.t5.shared.weight[:1000].std().detach(), tokens], dim=1)
        present, places = context.present[:, None, None], torch.arange(tokens.shape[1], device=tokens.device)
        bias, tokens = _bias(encoder, places[None], places[None], present), encoder.dropout(tokens)
        for own, feed_forward in (block.layer for block in encoder.block):
            normed = own.layer_norm(tokens)
            read = _attend(own.SelfAttention, normed, _keys(own.SelfAttention, normed), bias)
            tokens = feed_forward(tokens + own.dropout(read))
        tokens = encoder.dropout(encoder.final_layer_norm(tokens))
        keys = [_keys(block.layer[1].EncDecAttention, tokens) for block in self.t5.decoder.block]
        no_words = [Cache.of(Keys(*(part[:, :, :0] for part in own))) for own in keys]
        return State(keys, present, no_words, context.text[:, :0], present[:, 0, :, :0])

    def read(self, state: State, words: Tensor, positions: Tensor, visible: Tensor) -> tuple[Tensor, State]:
        """Run words (clips, n), which read the context and, where `visible`, other words."""
        decoder, known, caches = self.t5.decoder, torch.cat([state.positions, positions], dim=1), []
        tokens, bias = (
            decoder.dropout(self.t5.shared(words)),
            _bias(decoder, positions, known, visible[:, None]),
        )
        for block, context, cache in zip(decoder.block, state.context, state.words, strict=True):
            own, cross, feed_forward = block.layer
            normed = own.layer_norm(tokens)
            caches.append(cache.join(_keys(own.SelfAttention, normed)))
            tokens = tokens + own.dropout(_attend(own.SelfAttention, normed, caches[-1].held, bias))
            read = _attend(cross.EncDecAttention, cross.layer_norm(tokens), context, state.present)
            tokens = feed_forward(tokens + cross.dropout(read))
        tokens = decoder.dropout(decoder.final_layer_norm(tokens))
        tokens = tokens * tokens.shape[-1] ** -0.5 if self.scales_output else tokens
        return tokens, replace(state, words=caches, positions=known, visible=visible)

    def loss(self, context: Context, captions: Captions, share: Share = WHOLE) -> Tensor:
        tokens, _ = self.read(self.encode(context), captions.words, captions.positions, captions.visible())
        used = captions.has_target()
        logits = self.t5.lm_head(tokens[used]).float()
        return share.words * F.cross_entropy(
            logits, captions.targets[used], label_smoothing=self.settings.label_smoothing
        )

    def next_word(self, state: State, words: Tensor, parents: Tensor) -> tuple[Tensor, State]:
        positions = torch.full_like(words, state.position)
        tokens, state = self.read(state, words, positions, visible_after(state.visible, parents))
        return self.t5.lm_head(tokens).float().log_softmax(-1), replace(state, position=state.position + 1)


def _bias(stack: Any, rows: Tensor, columns: Tensor, allowed: Tensor) -> Tensor:
    """What T5 adds to the attention between two positions, as (clips, heads, rows, columns)."""
    reach = int(columns.max())
    table = stack.block[0].layer[0].SelfAttention.compute_bias(reach + 1, reach + 1)[0]
    return table[:, rows[:, :, None], columns[:, None]].movedim(0, 1).masked_fill(~allowed, -torch.inf)


def _heads(attention: Any, tokens: Tensor) -> Tensor:
    return tokens.unflatten(-1, (attention.n_heads, -1)).transpose(1, 2)


def _keys(attention: Any, tokens: Tensor) -> Keys:
    return Keys(_heads(attention, attention.k(tokens)), _heads(attention, attention.v(tokens)))


def _attend(attention: Any, tokens: Tensor, source: Keys, mask: Tensor) -> Tensor:
    read = F.scaled_dot_product_attention(
        _heads(attention, attention.q(tokens)),
        *source,
        attn_mask=mask,
        dropout_p=attention.dropout * attention.training,
        scale=1.0,
    )
    return attention.o(read.transpose(1, 2).flatten(-2))
