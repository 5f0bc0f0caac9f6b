"""A Faster R-CNN built from a Detectron2 config, which may use the keys of the Visual Genome port."""

from pathlib import Path
from typing import Any, TextIO

from detectron2.config import CfgNode, get_cfg
from detectron2.modeling import build_model
from torch import Tensor, nn

from kgcap.errors import KgcapError

HEADS = ("Res5ROIHeads", "StandardROIHeads")


class CaffeStem(nn.Module):
    """Caffe's max-pool has no padding and rounds its size up, which moves every later feature map."""

    def __init__(self, conv1: nn.Module) -> None:
        super().__init__()
        self.conv1 = conv1
        self.pool = nn.MaxPool2d(3, stride=2, ceil_mode=True)

    def forward(self, images: Tensor) -> Tensor:
        return self.pool(self.conv1(images).relu_())


class _LocalConfig(CfgNode):
    """Opens plain files. Detectron2's own opener, iopath, downloads addresses and prints stray tracebacks."""

    @classmethod
    def _open_cfg(cls, filename: str) -> TextIO:
        return Path(filename).open(encoding="utf-8-sig")


def read_config(path: Path) -> CfgNode:
    config = get_cfg()
    model = config.MODEL
    model.CAFFE_MAXPOOL = False
    model.PROPOSAL_GENERATOR.HID_CHANNELS = -1
    model.ROI_BOX_HEAD.update(RES5HALVE=True, ATTR=False, NUM_ATTRS=-1)
    try:
        config.merge_from_other_cfg(CfgNode(_LocalConfig.load_yaml_with_base(str(path), allow_unsafe=False)))
    except Exception as error:  # YAML, a missing _BASE_, an unknown key and a wrong type all differ
        raise _unusable(path, error) from error
    model = config.MODEL
    parts = model.META_ARCHITECTURE, model.PROPOSAL_GENERATOR.NAME, model.ROI_HEADS.NAME
    if parts not in [("GeneralizedRCNN", "RPN", heads) for heads in HEADS]:
        raise KgcapError(
            f"{path} is not a Faster R-CNN: it has {', '.join(parts)}. "
            f"Give a config with GeneralizedRCNN, RPN, and {' or '.join(HEADS)}."
        )
    if config.INPUT.FORMAT not in ("BGR", "RGB"):
        raise KgcapError(f"{path} has INPUT.FORMAT {config.INPUT.FORMAT!r}. Give a detector of BGR or RGB.")
    if model.PROPOSAL_GENERATOR.HID_CHANNELS != -1:
        model.RPN.CONV_DIMS = [model.PROPOSAL_GENERATOR.HID_CHANNELS]
    model.DEVICE = "cpu"
    return config


def build_network(config: CfgNode, path: Path) -> Any:
    """The network of the config read from `path`, with weights yet to be loaded."""
    try:
        network = build_model(config)
        if config.MODEL.CAFFE_MAXPOOL:
            resnet = getattr(network.backbone, "bottom_up", network.backbone)
            resnet.stem = CaffeStem(resnet.stem.conv1)
        if not config.MODEL.ROI_BOX_HEAD.RES5HALVE:
            for block in network.roi_heads.res5:
                for convolution in block.children():
                    convolution.stride = (1, 1)
                block.conv2.dilation = block.conv2.padding = (2, 2)
    except (AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise _unusable(path, error) from error
    return network.eval()


def _unusable(path: Path, error: Exception) -> KgcapError:
    return KgcapError(
        f"Cannot use the Detectron2 config {path}: {type(error).__name__}: {error}\n"
        "Set regions.config to a YAML config for Detectron2 0.6, with its _BASE_ files in place."
    )
