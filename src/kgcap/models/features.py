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
from kgcap.utils.spacing import evenly

CLIPS_IN_MEAN = 1000
GIST_SCALE = 3  # to the size of a normalised token


def frames_of(clip: ClipInputs) -> Array:
    """Appearance and motion side by side, as (steps, size). Both are 0 without them."""
    parts = [part for part in (clip.appearance, clip.motion) if part is not None]
    return np.hstack(parts or [np.zeros((0, 0), np.float32)])


def mean_feature(data: StoredClips, limits: Limits) -> Tensor:
    """Over the training clips."""
    if "appearance" not in data.reads:
        return torch.zeros(0)
    clips, reads = data.clips("train"), {"appearance", "motion"} & {*data.reads}
    chosen = (read_clip(data, clips[index], reads, limits) for index in evenly(len(clips), CLIPS_IN_MEAN))
    return torch.from_numpy(
        np.mean([frames_of(clip).mean(axis=0) for clip in chosen], axis=0, dtype=np.float32)
    )


def summaries(clips: Sequence[ClipInputs]) -> Tensor:
    """The memory's, as (clips, size). The size is 0 without one."""
    return torch.from_numpy(
        np.stack([clip.memory.summary if clip.memory else np.zeros(0, np.float32) for clip in clips])
    )


class Gist(nn.Module):
    """From the clip's mean feature and the memory's summary, each centred and of length 1."""

    centre: Tensor

    def __init__(self, video_size: int, memory_size: int, width: int, settings: Training) -> None:
        super().__init__()
        self.noise, self.blind = settings.gist_noise, settings.gist_blind if memory_size else 0
        self.register_buffer("centre", torch.zeros(video_size))
        self.project = nn.Linear(video_size + memory_size, width)
        nn.init.normal_(self.project.weight, std=0.2)

    def forward(self, frames: Tensor, has_frame: Tensor, summary: Tensor) -> Tensor:
        """(clips, steps, size), (clips, steps) and (clips, size) -> (clips, 1, width)"""
        video = F.normalize(((frames - self.centre) * has_frame[..., None]).sum(dim=1))
        if self.training:
            shown = has_frame.any(dim=1) & (torch.rand(len(video), device=video.device) >= self.blind)
            video, summary = self._noisy(video) * shown[:, None], self._noisy(summary)
        return self.project(torch.cat([video, summary], dim=-1))[:, None]

    def _noisy(self, vectors: Tensor) -> Tensor:
        return vectors + torch.randn_like(vectors) * self.noise / max(vectors.shape[1], 1) ** 0.5
