"""Running a pretrained network's products in 8-bit integers, by PyTorch's oneDNN kernels for a CPU.

Each token or picture is scaled by its own range. So nothing is calibrated, and a result does not depend on
the rest of its batch.
"""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from kgcap.errors import KgcapError

# Without VNNI, a processor adds two products in 16 bits. So either weights or inputs must give up a bit.
LARGEST_WEIGHT, LARGEST_TOKEN = 63, 255
LARGEST_FILTER, LARGEST_PICTURE = 127, 127
FEWEST_CHANNELS = 128  # narrower convolutions come first, and rounding them changes the most
LEAST_STEP = 1e-12  # for values that are all the same
NORM_EPSILON = 1e-5  # of DETR's frozen batch norms
# The output's scale, zero and type, and no activation.
TO_FLOATS: tuple[Any, ...] = 1.0, 0, torch.float32, "none", [], ""


@torch.no_grad()
def round_linears(network: nn.Module) -> None:
    """Their weights stay as they are, since some models read them directly."""
    for layer in network.modules():
        if type(layer) is nn.Linear:
            vars(layer)["forward"] = _Linear(layer)


@torch.no_grad()
def round_convolutions(network: Any) -> None:
    """Of a ResNet in DETR. Each takes over the frozen norm after it."""
    for block in network.modules():
        for layer, norm in pairwise(block.children()):
            if type(layer) is nn.Conv2d and hasattr(norm, "running_var"):
                statistics = norm.running_mean, norm.running_var, NORM_EPSILON, norm.weight, norm.bias
                layer.weight, layer.bias = nn.utils.fuse_conv_bn_weights(
                    layer.weight, layer.bias, *statistics
                )
                vars(norm)["forward"] = nn.Identity()
                if min(layer.in_channels, layer.out_channels) >= FEWEST_CHANNELS:
                    vars(layer)["forward"] = _Convolution(layer)


def _rounded(weight: Tensor, largest: int) -> tuple[Tensor, Tensor, Tensor]:
    """The integers, and each output's step and zero."""
    rows = weight.flatten(1).float()
    steps = (rows.abs().amax(dim=1) / largest).clamp(min=LEAST_STEP)
    integers = (rows / steps[:, None]).round().to(torch.int8)
    return integers.reshape(weight.shape), steps, torch.zeros(len(rows), dtype=torch.int64)


def _bytes(values: Tensor) -> Tensor:
    return values.to(torch.int16).to(torch.uint8)  # PyTorch's direct way takes five times as long


class _Linear:
    def __init__(self, layer: nn.Linear) -> None:
        integers, steps, zeros = _rounded(layer.weight, LARGEST_WEIGHT)
        self._weights = torch.ops.onednn.qlinear_prepack(integers, None), steps, zeros
        bias = torch.zeros_like(steps) if layer.bias is None else layer.bias
        self._offsets = torch.stack([integers.sum(dim=1) * steps, bias])

    def __call__(self, tokens: Tensor) -> Tensor:
        rows = tokens.reshape(-1, tokens.shape[-1])
        least = rows.amin(dim=1, keepdim=True)
        step = ((rows.amax(dim=1, keepdim=True) - least) / LARGEST_TOKEN).clamp_(min=LEAST_STEP)
        integers = _bytes((rows - least).div_(step).add_(0.5))
        products = torch.ops.onednn.qlinear_pointwise(integers, 1.0, 0, *self._weights, None, *TO_FLOATS)
        products.mul_(step).addmm_(torch.cat([least, torch.ones_like(least)], dim=1), self._offsets)
        return products.view(*tokens.shape[:-1], -1)


class _Convolution:
    def __init__(self, layer: Any) -> None:
        integers, steps, zeros = _rounded(layer.weight, LARGEST_FILTER)
        self._shape = layer.stride, layer.padding, layer.dilation, layer.groups
        packed = torch.ops.onednn.qconv_prepack(integers, steps, 1.0, 0, *self._shape, None)
        self._weights = packed, steps, zeros, layer.bias.detach()

    def __call__(self, picture: Tensor) -> Tensor:
        """A batch of one."""
        least, most = picture.movedim(1, -1).aminmax()
        if least < 0:
            raise KgcapError("int8 needs a detector on a ResNet with ReLUs. Change `regions.precision`.")
        step = max(float(most) / LARGEST_PICTURE, LEAST_STEP)
        integers = _bytes(torch.add(torch.tensor(0.5), picture, alpha=1 / step))
        return torch.ops.onednn.qconv_pointwise(integers, step, 0, *self._weights, *self._shape, *TO_FLOATS)
