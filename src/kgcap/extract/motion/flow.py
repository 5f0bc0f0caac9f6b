"""TV-L1 optical flow, in the form in which dense_flow stores it for Temporal Segment Networks."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

FIELDS = 5
WIDTH, HEIGHT = 340, 256
BOUND = 20  # pixels from one frame to the next


def flow_stack(window: Sequence[Image.Image]) -> NDArray[np.uint8]:
    """(2 * (frames - 1), 256, 340): x, then y, from each frame to the next. Right and down are above 128."""
    scaled = (picture.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR) for picture in window)
    greys = (picture.convert("L").tobytes() for picture in scaled)
    return np.concatenate([_field(before, after) for before, after in pairwise(greys)])


def quantise(flow: NDArray[np.float32]) -> NDArray[np.uint8]:
    """-20 to 20 pixels as 0 to 255."""
    return np.rint((flow.clip(-BOUND, BOUND) + BOUND) * 255 / (2 * BOUND)).astype(np.uint8)


@lru_cache(maxsize=FIELDS)  # the windows of a video with a low frame rate overlap
def _field(before: bytes, after: bytes) -> NDArray[np.uint8]:
    first, second = (np.frombuffer(grey, np.uint8).reshape(HEIGHT, WIDTH) for grey in (before, after))
    # dense_flow runs OpenCV's CUDA solver, which has no median filter.
    solver = cv2.optflow.DualTVL1OpticalFlow.create(medianFiltering=1)
    flow = solver.calc(first, second, np.zeros((HEIGHT, WIDTH, 2), np.float32))
    return quantise(np.asarray(flow, np.float32)).transpose(2, 0, 1)
