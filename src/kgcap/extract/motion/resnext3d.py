"""Motion from 3D ResNeXt-101 (Hara et al. 2018), which TextKG calls C3D: the average of its last block."""

from collections import OrderedDict
from functools import partial

from torch import Tensor, nn

from kgcap.config.schema import Motion
from kgcap.extract.motion.clips import CLIP_FRAMES, CLIP_SIDE, clip_tensor
from kgcap.extract.motion.extractor import Extractor
from kgcap.extract.motion.weights import load_network

CHECKPOINT = "Hara's resnext-101-kinetics.pth"
MEAN = (114.7748, 107.7354, 99.4750)
GROUPS = 32
WIDTH = 2048


def load(settings: Motion) -> Extractor:
    prepare = partial(clip_tensor, scaled_size=_scaled_size, mean=MEAN)
    return Extractor(CLIP_FRAMES, WIDTH, prepare, load_network(_resnext, settings.weights, CHECKPOINT, "fc"))


def _scaled_size(width: int, height: int) -> tuple[int, int]:
    short = min(width, height)
    return CLIP_SIDE * width // short, CLIP_SIDE * height // short


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        narrow = outputs // 2
        self.conv1 = nn.Conv3d(inputs, narrow, 1, bias=False)
        self.conv2 = nn.Conv3d(narrow, narrow, 3, stride, padding=1, groups=GROUPS, bias=False)
        self.conv3 = nn.Conv3d(narrow, outputs, 1, bias=False)
        self.bn1, self.bn2, self.bn3 = map(nn.BatchNorm3d, (narrow, narrow, outputs))
        self.downsample = nn.Sequential()
        if inputs != outputs:
            self.downsample.append(nn.Conv3d(inputs, outputs, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm3d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        narrow = self.bn1(self.conv1(x)).relu_()
        narrow = self.bn2(self.conv2(narrow)).relu_()
        return (self.bn3(self.conv3(narrow)) + self.downsample(x)).relu_()


def _layer(inputs: int, outputs: int, blocks: int, stride: int) -> nn.Module:
    return nn.Sequential(
        _Block(inputs, outputs, stride), *(_Block(outputs, outputs) for _ in range(1, blocks))
    )


def _resnext() -> nn.Module:
    """(batch, 3, 16, 112, 112) -> (batch, 2048)"""
    return nn.Sequential(
        OrderedDict(
            conv1=nn.Conv3d(3, 64, 7, stride=(1, 2, 2), padding=3, bias=False),
            bn1=nn.BatchNorm3d(64),
            relu=nn.ReLU(True),
            maxpool=nn.MaxPool3d(3, stride=2, padding=1),
            layer1=_layer(64, 256, blocks=3, stride=1),
            layer2=_layer(256, 512, blocks=4, stride=2),
            layer3=_layer(512, 1024, blocks=23, stride=2),
            layer4=_layer(1024, WIDTH, blocks=3, stride=2),
            avgpool=nn.AvgPool3d((1, 4, 4)),
            flatten=nn.Flatten(),
        )
    )
