"""Greedy and beam search over any captioner."""

from collections.abc import Sequence
from typing import Any

import torch

from kgcap.config.schema import Decoding
from kgcap.errors import KgcapError
from kgcap.models.interface import Captioner
from kgcap.store.clips import Clip
from kgcap.store.vocabulary import END, PAD, START, UNKNOWN
from kgcap.training import distributed
from kgcap.training.usable import ClipSource
from kgcap.utils.device import best_device
from kgcap.utils.progress import progress


@torch.inference_mode()
def search(
    model: Captioner, state: Any, clips: int, max_words: int, settings: Decoding, device: torch.device
) -> list[list[int]]:
    """The word ids of each encoded clip's caption, which is never empty. A beam of 1 is greedy.

    Of the hypotheses that finish inside the beam, the winner has the highest log probability divided by its
    length (end mark included) to the power `length_penalty`.
    """
    words = torch.full((clips, 1), START, device=device)
    parents, totals = torch.zeros_like(words), torch.zeros(clips, 1, device=device)
    written = words.new_empty(clips, 1, 0)
    rows = torch.arange(clips, device=device)[:, None]
    best, best_score = (
        words.new_full((clips, max_words), PAD),
        torch.full((clips,), -torch.inf, device=device),
    )
    for length in range(1, max_words + 1):
        scores, state = model.next_word(state, words, parents)
        scores[..., [PAD, START, UNKNOWN] if length > 1 else [PAD, START, UNKNOWN, END]] = -torch.inf
        candidates = (totals[..., None] + scores).flatten(1)
        totals, chosen = candidates.topk(min(settings.beam, candidates.shape[1]))
        parents, words = chosen // scores.shape[-1], chosen % scores.shape[-1]
        written = torch.cat([written[rows, parents], words[..., None]], dim=-1)

        finished = (words == END) | (length == max_words)
        score, which = (
            (totals / length**settings.length_penalty).masked_fill(~finished, -torch.inf).max(dim=1)
        )
        best[:, :length] = torch.where(
            (score > best_score)[:, None], written[rows[:, 0], which], best[:, :length]
        )
        best_score = torch.maximum(best_score, score)
        totals = totals.masked_fill(finished, -torch.inf)
        # No continuation can score more than it would with certain words up to the longest length.
        if (totals.amax(dim=1) / max_words**settings.length_penalty <= best_score).all():
            break
    if not best_score.isfinite().all():
        raise KgcapError(
            "The model gives scores that are not finite, so it has no caption. Its weights or the clip's "
            "features are far too large, or NaN. Lower `training.learning_rate`, or mend the features."
        )
    return [[word for word in row if word not in (END, PAD)] for row in best.tolist()]


@torch.inference_mode()
def caption_clips(
    model: Captioner, examples: ClipSource, clips: Sequence[Clip], settings: Decoding
) -> list[dict[str, Any]]:
    """Each clip's prediction, in full precision on every device. A team divides the batches."""
    device, size = best_device(), examples.clips_at_once
    ordered = sorted(clips, key=examples.length)
    entries: dict[Clip, dict[str, Any]] = {}
    for first in progress(range(0, len(ordered), size)[distributed.rank() :: distributed.size()], "batches"):
        batch = ordered[first : first + size]
        state = model.encode(examples.context(batch).to(device))
        found = search(model, state, len(batch), examples.longest_caption, settings, device)
        entries |= zip(batch, examples.entries(found, state), strict=True)
    entries = dict(distributed.gather(list(entries.items())))
    return [entries[clip] for clip in clips]
