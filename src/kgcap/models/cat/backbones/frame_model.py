"""A timm frame model that is tuned. Each frame's pooled feature is a token."""

from pathlib import Path
from typing import Any, Self

import timm
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from kgcap.config.schema import Backbone
from kgcap.errors import KgcapError
from kgcap.extract.appearance import timm_model
from kgcap.models.cat.backbones.interface import VideoEncoder
from kgcap.utils.pixels import normalise

FRAMES_IN_CHECKPOINT = 16


class FrameModel(VideoEncoder):
    def __init__(self, model: Any, settings: Backbone) -> None:
        super().__init__()
        self.model, self.tokens = model.eval(), settings.frames
        self.preprocessing = timm.data.resolve_model_data_config(model)
        model.reset_classifier(0)
        try:
            with torch.no_grad():
                self.width = model(torch.zeros(1, 3, settings.size, settings.size)).shape[1]
        except (AssertionError, RuntimeError) as error:
            raise KgcapError(
                f"{settings.model} does not take frames of {settings.size} pixels. "
                f"Set `backbone.size` to {self.preprocessing['input_size'][-1]}."
            ) from error

    def train(self, mode: bool = True) -> Self:
        """Batch norm keeps its pretrained statistics: a batch is many frames of very few scenes."""
        super().train(mode)
        self.model.eval()
        return self

    def forward(self, pixels: Tensor) -> Tensor:
        frames = pixels.flatten(0, 1)
        if self.checkpointing and self.training:
            parts = frames.split(FRAMES_IN_CHECKPOINT)
            features = torch.cat([checkpoint(self._embed, part, use_reentrant=False) for part in parts])
        else:
            features = self._embed(frames)
        return features.unflatten(0, pixels.shape[:2])

    def _embed(self, frames: Tensor) -> Tensor:
        return self.model(
            normalise(frames, self.preprocessing["mean"], self.preprocessing["std"]).movedim(-1, 1)
        )


def fetch(model: str) -> list[Path]:
    return timm_model.fetch(model, "backbone")


def build(settings: Backbone, stored_size: int) -> VideoEncoder:
    return FrameModel(timm_model.bare(settings.model, settings.weights, "backbone"), settings)


def pretrained(settings: Backbone) -> VideoEncoder:
    return FrameModel(timm_model.create(settings.model, settings.weights, "backbone"), settings)
