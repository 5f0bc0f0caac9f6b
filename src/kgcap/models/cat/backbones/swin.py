"""Video Swin (Liu et al., CVPR 2022), as torchvision builds it, with its weights or its authors'."""

import math
import re
from typing import Any

from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from torchvision.models.video import SwinTransformer3d

from kgcap.config.schema import Backbone
from kgcap.extract.weights.local import load_weights, read_weights
from kgcap.models.cat.backbones.interface import VideoEncoder
from kgcap.utils.pixels import normalise

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SHAPES = {  # width, and the blocks of each stage
    "base": (128, [2, 2, 18, 2]),
    "small": (96, [2, 2, 18, 2]),
    "tiny": (96, [2, 2, 6, 2]),
}
HEAD_WIDTH = 32


class Swin(VideoEncoder):
    def __init__(self, settings: Backbone) -> None:
        super().__init__()
        width, depths = SHAPES[settings.model]
        heads = [width * 2**stage // HEAD_WIDTH for stage in range(4)]
        self.swin: Any = SwinTransformer3d(
            [2, 4, 4],
            width,
            depths,
            heads,
            window_size=[8, 7, 7],
            stochastic_depth_prob=settings.stochastic_depth,
        )
        del self.swin.head
        self.tokens = math.ceil(settings.frames / 2) * math.ceil(settings.size / 32) ** 2
        self.width = self.swin.num_features

    def forward(self, pixels: Tensor) -> Tensor:
        tokens = self.swin.patch_embed(normalise(pixels, MEAN, STD).movedim(-1, 1))
        for stage in self.swin.features:
            for block in stage if isinstance(stage, nn.Sequential) else [stage]:
                recomputed = self.checkpointing and self.training
                tokens = checkpoint(block, tokens, use_reentrant=False) if recomputed else block(tokens)
        return self.swin.norm(tokens).flatten(1, 3)


def torchvision_name(name: str) -> str:
    """The authors put a stage's blocks and its merging in one layer; torchvision numbers them in turn."""
    name = name.removeprefix("backbone.").replace("mlp.fc1", "mlp.0").replace("mlp.fc2", "mlp.3")
    return re.sub(
        r"^layers\.(\d)\.(blocks|downsample)",
        lambda part: f"features.{2 * int(part[1]) + (part[2] == 'downsample')}",
        name,
    )


def build(settings: Backbone, stored_size: int) -> VideoEncoder:
    return Swin(settings)


def pretrained(settings: Backbone) -> VideoEncoder:
    network, key = Swin(settings), "backbone.weights"
    what = f"Kinetics weights of Video Swin's size {settings.model}"
    found = read_weights(settings.weights, key, what)
    own = {torchvision_name(name): found[name] for name in found if not re.match(r"(cls_)?head\.", name)}
    load_weights(network.swin, own, settings.weights, key, what)
    return network
