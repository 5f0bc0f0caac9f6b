"""Pictures as a network's input."""

from collections.abc import Sequence

import torch
from torch import Tensor


def normalise(pixels: Tensor, mean: Sequence[float], std: Sequence[float]) -> Tensor:
    """Bytes become floats here, on the device, so that a quarter as much travels to it."""
    # A whole row of each, since a CPU broadcasts three values slowly.
    centre, spread = (
        255 * torch.tensor([own] * pixels.shape[-2], device=pixels.device) for own in (mean, std)
    )
    return pixels.to(torch.float32, copy=True).sub_(centre).div_(spread)
