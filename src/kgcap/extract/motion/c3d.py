"""Motion from C3D (Tran et al. 2015): fc6 after its ReLU. Names and mean are those of MMAction2's port."""

from collections import OrderedDict
from functools import partial

from torch import nn

from kgcap.config.schema import Motion
from kgcap.extract.motion.clips import CLIP_FRAMES, clip_tensor
from kgcap.extract.motion.extractor import Extractor
from kgcap.extract.motion.weights import load_network

CHECKPOINT = "MMAction2's c3d_sports1m_pretrain_20201016-dcc47ddc.pth"
MEAN = (104.0, 117.0, 128.0)
SCALED_SIZE = (171, 128)
WIDTH = 4096


def load(settings: Motion) -> Extractor:
    prepare = partial(clip_tensor, scaled_size=lambda width, height: SCALED_SIZE, mean=MEAN)
    return Extractor(CLIP_FRAMES, WIDTH, prepare, load_network(_c3d, settings.weights, CHECKPOINT, "fc7"))


def _c3d() -> nn.Module:
    """(batch, 3, 16, 112, 112) -> (batch, 4096)"""
    return nn.Sequential(
        OrderedDict(
            conv1a=_convolution(3, 64),
            pool1=nn.MaxPool3d((1, 2, 2)),
            conv2a=_convolution(64, 128),
            pool2=nn.MaxPool3d(2),
            conv3a=_convolution(128, 256),
            conv3b=_convolution(256, 256),
            pool3=nn.MaxPool3d(2),
            conv4a=_convolution(256, 512),
            conv4b=_convolution(512, 512),
            pool4=nn.MaxPool3d(2),
            conv5a=_convolution(512, 512),
            conv5b=_convolution(512, 512),
            pool5=nn.MaxPool3d(2, padding=(0, 1, 1)),
            flatten=nn.Flatten(),
            fc6=nn.Linear(512 * 4 * 4, WIDTH),
            relu=nn.ReLU(),
        )
    )


def _convolution(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(OrderedDict(conv=nn.Conv3d(inputs, outputs, 3, padding=1), relu=nn.ReLU(True)))
