"""A clip's features as one vector, its gist, which a model cannot learn by heart from a few clips."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from kgcap.config.schema import Training
from kgcap.data.arrays import Array
from kgcap.data.clip_inputs import ClipInputs, Limits, read_clip
from kgcap.data.stored_clips import StoredClips
from kgcap.models.hints import Hints, RememberedWords
from kgcap.models.tokenizer import Tokenizer
from kgcap.store.clips import Clip
from kgcap.utils.spacing import evenly

CLIPS_IN_MEAN = 1000
GIST_SCALE = 3  # beside a normalised token
USUAL_SHARES = "gist.hints.usual"  # they belong to a run's memory, so fine-tuning does not take them over


def frames_of(clip: ClipInputs) -> Array:
    """Appearance and motion side by side, as (steps, size). Both are 0 without them."""
    parts = [part for part in (clip.appearance, clip.motion) if part is not None]
    return np.hstack(parts or [np.zeros((0, 0), np.float32)])


def mean_feature(data: StoredClips, limits: Limits) -> Tensor:
    """Over the training clips."""
    if "appearance" not in data.reads:
        return torch.zeros(0)
    reads = {"appearance", "motion"} & {*data.reads}
    chosen = (read_clip(data, clip, reads, limits) for clip in _usual_clips(data))
    return torch.from_numpy(
        np.mean([frames_of(clip).mean(axis=0) for clip in chosen], axis=0, dtype=np.float32)
    )


class Gist(nn.Module):
    """From the clip's mean feature and the memory's summary, each centred and of length 1."""

    centre: Tensor

    def __init__(self, video_size: int, memory_size: int, width: int, words: int, settings: Training) -> None:
        super().__init__()
        self.hints = Hints(words, width) if settings.gist_hints and memory_size else None
        self.noise, self.blind = settings.gist_noise, settings.gist_blind if memory_size else 0
        self.register_buffer("centre", torch.zeros(video_size))
        self.project = nn.Linear(video_size + memory_size, width)
        nn.init.normal_(self.project.weight, std=0.05)

    def forward(self, frames: Tensor, has_frame: Tensor, summary: Tensor) -> Tensor:
        """(clips, steps, size), (clips, steps) and (clips, size) -> (clips, 1, width)"""
        video = F.normalize(((frames - self.centre) * has_frame[..., None]).sum(dim=1))
        if self.training:
            shown = has_frame.any(dim=1) & (torch.rand(len(video), device=video.device) >= self.blind)
            video, summary = self._noisy(video) * shown[:, None], self._noisy(summary)
        return self.project(torch.cat([video, summary], dim=-1))[:, None]

    def lifts(self, remembered: Tensor | None) -> Tensor | None:
        return None if self.hints is None or remembered is None else self.hints.lifts(remembered)

    def _noisy(self, vectors: Tensor) -> Tensor:
        return vectors + torch.randn_like(vectors) * self.noise / max(vectors.shape[1], 1) ** 0.5


def hinted(
    gist: Gist | None, logits: Tensor, tokens: Tensor, lifts: Tensor | None, used: Tensor | None = None
) -> Tensor:
    """Unchanged for a model without hints."""
    if gist is None or gist.hints is None or lifts is None:
        return logits
    return gist.hints(logits, tokens, lifts, used)


class GistInputs:
    """What a captioner with a gist takes from the memory and the training clips."""

    def __init__(self, settings: Training, tokenizer: Tokenizer, words: int, limits: Limits) -> None:
        self._remembered = RememberedWords(tokenizer, words) if settings.gist_hints else None
        self._limits = limits

    def __call__(self, clips: Sequence[ClipInputs]) -> tuple[Tensor, Tensor | None]:
        """The memory's summaries as (clips, size), of size 0 without one, and the remembered words."""
        summaries = [clip.memory.summary if clip.memory else np.zeros(0, np.float32) for clip in clips]
        remembered = self._remembered(clips) if self._remembered and clips[0].memory else None
        return torch.from_numpy(np.stack(summaries)), remembered

    def centre(self, gist: Gist | None, data: StoredClips) -> None:
        """Tell an untrained gist what is usual."""
        if gist is not None:
            gist.centre = mean_feature(data, self._limits)
            if gist.hints and self._remembered:
                clips = [ClipInputs(memory=data.memory(clip)) for clip in _usual_clips(data)]
                gist.hints.usual = self._remembered(clips).mean(dim=0)


def _usual_clips(data: StoredClips) -> list[Clip]:
    clips = data.clips("train")
    return [clips[index] for index in evenly(len(clips), CLIPS_IN_MEAN)]
