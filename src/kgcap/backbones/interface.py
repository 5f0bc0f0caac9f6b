"""What CAT asks of a backbone.

Its module has `build(settings, stored_size)`, a Network whose weights are yet to be loaded. One that reads
pixels also has `pretrained(settings)`, the same with its published weights.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Network(nn.Module):
    """Maps a batch of clips to (clips, tokens, width).

    A clip is its stored features, (frames, size), or its RGB bytes, (frames, height, width, 3).
    """

    tokens: int
    width: int
    checkpointing = False


def normalise(pixels: Tensor, mean: Sequence[float], std: Sequence[float]) -> Tensor:
    """Bytes become floats here, on the device, so that a quarter as much travels to it."""
    centre, spread = (255 * torch.tensor(values, device=pixels.device) for values in (mean, std))
    return (pixels - centre) / spread
