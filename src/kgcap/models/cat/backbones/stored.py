"""A frozen frame model, whose features the appearance stage has stored."""

from torch import Tensor

from kgcap.config.schema import Backbone
from kgcap.models.cat.backbones.interface import VideoEncoder


class Stored(VideoEncoder):
    def __init__(self, frames: int, width: int) -> None:
        super().__init__()
        self.tokens, self.width = frames, width

    def forward(self, features: Tensor) -> Tensor:
        return features


def build(settings: Backbone, stored_size: int) -> VideoEncoder:
    return Stored(settings.frames, stored_size)
