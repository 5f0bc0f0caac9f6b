"""Greedy and beam search over any network."""

from typing import Any, NamedTuple

import torch

from kgcap.config.schema import Decoding
from kgcap.errors import KgcapError
from kgcap.models.interface import Network, StateT
from kgcap.models.tokenizer import Marks


class Hypothesis(NamedTuple):
    ids: list[int]  # never empty, and without the marks
    score: float  # its log probability over its length, end included, to the power `length_penalty`


@torch.inference_mode()
def search(
    network: Network[Any, StateT],
    state: StateT,
    clips: int,
    max_words: int,
    marks: Marks,
    settings: Decoding,
    device: torch.device,
) -> list[list[Hypothesis]]:
    """For each encoded clip, the hypotheses that finish inside the beam, best first. A beam of 1 is greedy.

    A clip's search ends when none can beat its best, so its hypotheses do not depend on the other clips.
    """
    words = torch.full((clips, 1), marks.start, device=device)
    parents, totals = torch.zeros_like(words), torch.zeros(clips, 1, device=device)
    written = words.new_empty(clips, 1, 0)
    rows = torch.arange(clips, device=device)[:, None]
    best = torch.full((clips, 1), -torch.inf, device=device)
    done, ended = torch.zeros_like(best, dtype=torch.bool), []
    for length in range(1, max_words + 1):
        scores, state = network.next_word(state, words, parents)
        forbid_marks(scores, marks, length)
        candidates = (totals[..., None] + scores).flatten(1)
        totals, chosen = candidates.topk(min(settings.beam, candidates.shape[1]))
        parents, words = chosen // scores.shape[-1], chosen % scores.shape[-1]
        written = torch.cat([written[rows, parents], words[..., None]], dim=-1)

        finished = (words == marks.end) | (length == max_words)
        final = (totals / length**settings.length_penalty).masked_fill(~finished | done, -torch.inf)
        ended.append((written, final))
        best = torch.maximum(best, final.amax(dim=1, keepdim=True))
        totals = totals.masked_fill(finished, -torch.inf)
        # No continuation can score more than it would with certain words up to the longest length.
        done |= totals.amax(dim=1, keepdim=True) / max_words**settings.length_penalty <= best
        if done.all():
            break
    require_finite(best)
    found: list[list[Hypothesis]] = [[] for _ in range(clips)]
    for written, final in ended:
        kept = final.isfinite()
        columns = rows.expand_as(kept)[kept].tolist(), written[kept].tolist(), final[kept].tolist()
        for clip, ids, score in zip(*columns, strict=True):
            found[clip].append(Hypothesis([word for word in ids if word != marks.end], score))
    return [sorted(own, key=lambda hypothesis: -hypothesis.score) for own in found]


def forbid_marks(scores: torch.Tensor, marks: Marks, length: int) -> None:
    """No caption holds a mark, and none ends before its first word."""
    unwritten = [mark for mark in (marks.pad, marks.start, *marks.unwritten) if mark != marks.end]
    scores[..., unwritten if length > 1 else [*unwritten, marks.end]] = -torch.inf


def require_finite(scores: torch.Tensor) -> None:
    if not scores.isfinite().all():
        raise KgcapError(
            "The model gives scores that are not finite, so it has no caption. Its weights or the clip's "
            "features are far too large, or NaN. Lower `training.learning_rate`, or mend the features."
        )
