"""Our addition: writing a word by pointing at it in the input, as in CopyNet (Gu et al. 2016).

The writable words and the input's slots share one softmax, and a word gets the sum of its entries.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor, nn

from kgcap.data.arrays import Array
from kgcap.models.interface import Captions
from kgcap.models.textkg.tokens import Context, WordVectors
from kgcap.store.vocabulary import PAD, UNKNOWN

CUES = 2
TEXTS = "transcript", "labels", "far_ends", "nearest"  # of a context


class Slots(NamedTuple):
    """Each word of the speech, the labels, the triples' far ends and the remembered captions."""

    words: Tensor  # (clips, slots), padded with PAD
    before: Tensor  # (clips, slots): the word that each follows in its own text
    keys: Tensor  # (clips, slots, width)


class Pointer(nn.Module):
    def __init__(self, width: int, word_size: int) -> None:
        super().__init__()
        self.token, self.word = nn.Linear(width, width), nn.Linear(word_size, width)
        self.query, self.cues = nn.Linear(width, width), nn.Linear(width, CUES)
        self.remembered = nn.Parameter(torch.zeros(width))

    def slots(
        self, context: Context, table: WordVectors, speech: Tensor, regions: Tensor, triples: Tensor
    ) -> Slots:
        """From the encoded tokens. Those of `triples` are (clips, regions, ranks, width)."""
        texts = [getattr(context, name) for name in TEXTS]
        words = torch.cat([ids.flatten(1) for ids in texts], dim=1)
        before = torch.cat([F.pad(ids, (1, 0))[..., :-1].flatten(1) for ids in texts], dim=1)
        tokens = [self.token(speech), self.token(regions), self.token(triples)]
        tokens.append(self.remembered.expand(*texts[-1].shape[:2], -1))
        repeats = 1, *(ids.shape[-1] for ids in texts[1:])
        owners = [own.flatten(1, -2).repeat_interleave(n, 1) for own, n in zip(tokens, repeats, strict=True)]
        # Most slots are padding, so the others move to the front.
        usable = words > UNKNOWN
        order = usable.sort(dim=1, descending=True, stable=True).indices[:, : int(usable.sum(dim=1).max())]
        words, before = (words * usable).gather(1, order), before.gather(1, order)
        keys = torch.cat(owners, dim=1).gather(1, order[..., None].expand(-1, -1, speech.shape[-1]))
        vectors, (rows,) = table.among(words)
        return Slots(
            words, before, keys + F.embedding(rows, self.word(F.layer_norm(vectors, vectors.shape[1:])))
        )

    def forward(self, tokens: Tensor, slots: Slots, cues: Tensor) -> Tensor:
        """(clips, n, width) -> each slot's logit, (clips, n, slots)"""
        scores = self.query(tokens) @ slots.keys.mT * tokens.shape[-1] ** -0.5
        scores = scores + (cues * (self.cues(tokens) + tokens.new_tensor([2, -2]))[:, :, None]).sum(-1)
        return scores.float().masked_fill(slots.words[:, None] == PAD, -torch.inf)


def cues_of(slots: Slots, last: Tensor, written: Tensor, visible: Tensor) -> Tensor:
    """Whether a slot follows the `last` word, and whether its word is among the visible ones of `written`.

    A few thousand captions are too few for attention to learn either. The result is (clips, n, slots, CUES).
    """
    repeats = visible.float() @ (written[..., None] == slots.words[:, None]).float()
    return torch.stack([last[..., None] == slots.before[:, None], repeats > 0], dim=-1).float()


def copy_loss(logits: Tensor, pointed: Tensor, words: Tensor, targets: Tensor) -> Tensor:
    """Each has a row for each target. One that can be neither written nor copied counts as unknown."""
    matches = words == targets[:, None]
    copies, known = matches.any(dim=1), targets < logits.shape[1]
    own = logits.gather(1, targets.where(known, UNKNOWN)[:, None])
    own = own.masked_fill((copies & ~known)[:, None], -torch.inf)
    right = torch.cat([own, pointed.masked_fill(~matches, -torch.inf)], dim=1)
    return (torch.cat([logits, pointed], dim=1).logsumexp(1) - right.logsumexp(1)).mean()


def probabilities(logits: Tensor, pointed: Tensor, slots: Slots, readable: int) -> Tensor:
    """Of all words that the model can read, (clips, n, readable)."""
    written, copied = (
        torch.cat([logits, pointed], -1).softmax(-1).split([logits.shape[-1], pointed.shape[-1]], -1)
    )
    ids = slots.words[:, None].expand_as(copied)
    return F.pad(written, (0, readable - logits.shape[-1])).scatter_add_(-1, ids, copied)


def swap_nouns(
    context: Context, captions: Captions, pool: Array, share: float, randoms: Sequence[Generator]
) -> tuple[Context, Captions]:
    """Replace that `share` of the words of `pool` that a clip has both in its captions and in its inputs."""
    texts = {name: getattr(context, name).clone() for name in TEXTS}
    written = {name: getattr(captions, name).clone() for name in ("words", "targets")}
    for row, random in enumerate(randoms):
        read = np.concatenate([ids[row].flatten() for ids in texts.values()])
        copied = np.intersect1d(np.intersect1d(read, captions.words[row]), pool)
        old = copied[random.random(len(copied)) < share]
        new, rows = random.choice(pool, len(old)), [ids[row] for ids in (texts | written).values()]
        places = [[ids == word for word in old.tolist()] for ids in rows]
        for ids, own in zip(rows, places, strict=True):
            for place, word in zip(own, new.tolist(), strict=True):
                ids[place] = word
    return replace(context, **texts), replace(captions, **written)
