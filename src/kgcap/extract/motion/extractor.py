"""What a motion back end gives the stage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn


@dataclass(frozen=True)
class Extractor:
    frames: int  # in a window
    width: int  # of a feature
    prepare: Callable[[Sequence[Image.Image]], Tensor]  # a window as the network's input
    network: nn.Module

    @torch.inference_mode()
    def embed(self, inputs: Sequence[Tensor]) -> NDArray[np.float32]:
        device = next(self.network.parameters()).device
        return self.network(torch.stack(list(inputs)).to(device)).cpu().numpy()
