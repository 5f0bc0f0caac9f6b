"""A window as the input of a 3D network."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor

CLIP_FRAMES = 16
CLIP_SIDE = 112


def clip_tensor(
    window: Sequence[Image.Image],
    scaled_size: Callable[[int, int], tuple[int, int]],
    mean: tuple[float, float, float],
) -> Tensor:
    """(3, frames, 112, 112): the centre of each scaled picture, as RGB from 0 to 255, less the mean."""
    pixels = np.stack([np.asarray(_centre(picture, *scaled_size(*picture.size))) for picture in window])
    return (torch.from_numpy(pixels) - torch.tensor(mean)).permute(3, 0, 1, 2)


def _centre(picture: Image.Image, width: int, height: int) -> Image.Image:
    """Only the part that is kept is scaled, so a long, thin picture takes no more memory than another."""
    left, top = round((width - CLIP_SIDE) / 2), round((height - CLIP_SIDE) / 2)
    box = (
        left * picture.width / width,
        top * picture.height / height,
        (left + CLIP_SIDE) * picture.width / width,
        (top + CLIP_SIDE) * picture.height / height,
    )
    return picture.resize((CLIP_SIDE, CLIP_SIDE), Image.Resampling.BILINEAR, box)
