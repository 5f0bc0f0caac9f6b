"""Motion from BN-Inception (Ioffe and Szegedy 2015) on stacks of optical flow: its global pool."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional
from torchvision.transforms.functional import center_crop

from kgcap.config.schema import Motion
from kgcap.errors import KgcapError
from kgcap.extract.motion.extractor import Extractor
from kgcap.extract.motion.flow import FIELDS, flow_stack
from kgcap.extract.motion.weights import load_network

CHECKPOINT = "the Temporal Shift Module's BNInceptionFlow-ef652051.pth.tar"
MEAN = 128.0
SIDE = 224
WIDTH = 1024


class _Block(NamedTuple):
    """Each branch's channels. A block with no 1 x 1 branch halves the map, and pools without projecting."""

    point: int
    single_reduce: int
    single: int
    double_reduce: int
    double: int
    pool: int


BLOCKS = {
    "inception_3a": _Block(64, 64, 64, 64, 96, 32),
    "inception_3b": _Block(64, 64, 96, 64, 96, 64),
    "inception_3c": _Block(0, 128, 160, 64, 96, 320),
    "inception_4a": _Block(224, 64, 96, 96, 128, 128),
    "inception_4b": _Block(192, 96, 128, 96, 128, 128),
    "inception_4c": _Block(160, 128, 160, 128, 160, 128),
    "inception_4d": _Block(96, 128, 192, 160, 192, 128),
    "inception_4e": _Block(0, 128, 192, 192, 256, 608),
    "inception_5a": _Block(352, 192, 320, 160, 224, 128),
    "inception_5b": _Block(352, 192, 320, 192, 224, 128),
}


def load(settings: Motion) -> Extractor:
    if not hasattr(cv2, "optflow"):
        raise KgcapError(
            "This OpenCV has no TV-L1 flow. Uninstall every opencv package, "
            "then install opencv-contrib-python-headless."
        )
    cv2.setNumThreads(torch.get_num_threads())  # OpenCV would take every core, whatever the job was given
    return Extractor(FIELDS + 1, WIDTH, _prepare, load_network(_Network, settings.weights, CHECKPOINT, "fc"))


def _prepare(window: Sequence[Image.Image]) -> Tensor:
    return center_crop(torch.from_numpy(flow_stack(window)), [SIDE, SIDE]) - MEAN


class _Network(nn.Module):
    """(batch, 10, 224, 224) -> (batch, 1024). The layers keep their flat names from Caffe."""

    def __init__(self) -> None:
        super().__init__()
        self._add("conv1_7x7_s2", 2 * FIELDS, 64, 7, stride=2)
        self._add("conv2_3x3_reduce", 64, 64, 1)
        self._add("conv2_3x3", 64, 192, 3)
        inputs = 192
        for name, block in BLOCKS.items():
            stride = 1 if block.point else 2
            if block.point:
                self._add(f"{name}_1x1", inputs, block.point, 1)
                self._add(f"{name}_pool_proj", inputs, block.pool, 1)
            self._add(f"{name}_3x3_reduce", inputs, block.single_reduce, 1)
            self._add(f"{name}_3x3", block.single_reduce, block.single, 3, stride)
            self._add(f"{name}_double_3x3_reduce", inputs, block.double_reduce, 1)
            self._add(f"{name}_double_3x3_1", block.double_reduce, block.double, 3)
            self._add(f"{name}_double_3x3_2", block.double, block.double, 3, stride)
            inputs = block.point + block.single + block.double + block.pool

    def forward(self, x: Tensor) -> Tensor:
        x = _halve(self._run(x, "conv1", "7x7_s2"))
        x = _halve(self._run(x, "conv2", "3x3_reduce", "3x3"))
        for name, block in BLOCKS.items():
            single = self._run(x, name, "3x3_reduce", "3x3")
            double = self._run(x, name, "double_3x3_reduce", "double_3x3_1", "double_3x3_2")
            if block.point:
                pool = functional.max_pool2d if name == "inception_5b" else functional.avg_pool2d
                pooled = self._run(pool(x, 3, stride=1, padding=1), name, "pool_proj")
                x = torch.cat([self._run(x, name, "1x1"), single, double, pooled], dim=1)
            else:
                x = torch.cat([single, double, _halve(x)], dim=1)
        return x.mean(dim=(2, 3))

    def _add(self, name: str, inputs: int, outputs: int, kernel: int, stride: int = 1) -> None:
        self.add_module(name, nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2))
        self.add_module(f"{name}_bn", nn.BatchNorm2d(outputs))

    def _run(self, x: Tensor, block: str, *layers: str) -> Tensor:
        for layer in layers:
            x = self.get_submodule(f"{block}_{layer}")(x)
            x = self.get_submodule(f"{block}_{layer}_bn")(x).relu_()
        return x


def _halve(x: Tensor) -> Tensor:
    return functional.max_pool2d(x, 3, stride=2, ceil_mode=True)
