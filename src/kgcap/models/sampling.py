"""Drawing many captions of a clip on one encoding of it."""

from typing import Any

import torch

from kgcap.config.schema import Decoding
from kgcap.models.interface import Network, StateT
from kgcap.models.search import Hypothesis, forbid_marks, require_finite
from kgcap.models.tokenizer import Marks


@torch.inference_mode()
def sample(
    network: Network[Any, StateT],
    state: StateT,
    clips: int,
    max_words: int,
    marks: Marks,
    settings: Decoding,
    device: torch.device,
) -> list[list[Hypothesis]]:
    """`settings.samples` captions for each encoded clip, repeats included.

    Every clip gets the same noise, drawn on the CPU. So its captions do not depend on its name, its batch or
    the device, and a rounding error hardly ever changes one.
    """
    count, random = settings.samples, torch.Generator().manual_seed(settings.seed)
    words = torch.full((clips, 1), marks.start, device=device)
    parents, ended = torch.zeros_like(words), torch.zeros(clips, count, dtype=torch.bool, device=device)
    totals, written = torch.zeros(clips, count, device=device), []
    for length in range(1, max_words + 1):
        scores, state = network.next_word(state, words, parents)
        forbid_marks(scores, marks, length)
        # The Gumbel-max trick: the best noisy score is a draw from the softmax.
        noise = -(-torch.rand(count, scores.shape[-1], generator=random).clamp_(min=1e-20).log()).log()
        parents = torch.arange(words.shape[1], device=device).expand(clips, count)
        words = (scores + settings.temperature * noise.to(device)).argmax(dim=-1)
        chosen = scores.expand(-1, count, -1).gather(-1, words[..., None])[..., 0]
        totals += chosen.masked_fill(ended, 0)
        written.append(words.masked_fill(ended, marks.pad))
        ended |= words == marks.end
        if ended.all():
            break
    require_finite(totals)
    drawn = torch.stack(written, dim=-1)
    final = totals / (drawn != marks.pad).sum(dim=-1) ** settings.length_penalty
    return [
        [
            Hypothesis([word for word in ids if word not in (marks.end, marks.pad)], score)
            for ids, score in zip(own, scores, strict=True)
        ]
        for own, scores in zip(drawn.tolist(), final.tolist(), strict=True)
    ]
