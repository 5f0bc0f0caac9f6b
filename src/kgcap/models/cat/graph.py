"""CAT's multi-modal graph: a learned bias on the attention among concepts and video tokens.

Rows read columns. With the concepts first, the regions of the paper's Figure 8 are

              concepts  video
    concepts     D        C
    video        B        A
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from kgcap.models.cat.spec import Settings as Cat


class Graph(nn.Module):
    open: Tensor
    diagonal: Tensor

    def __init__(self, settings: Cat, concepts: int, video: int) -> None:
        super().__init__()
        self.settings, self.concepts, size = settings, concepts, concepts + video
        self.register_buffer("diagonal", torch.eye(size, dtype=torch.bool), persistent=False)
        self.register_buffer("open", torch.ones(size, size, dtype=torch.bool), persistent=False)
        self.open[concepts:, :concepts] = settings.video_reads_concepts
        self.open[:concepts, concepts:] = settings.concepts_read_video
        if settings.graph:
            self.logits = nn.Parameter(torch.randn(size, size) * settings.init_std)

    def edges(self) -> Tensor:
        """The matrix A' of the paper."""
        return self.logits.sigmoid().masked_fill(self.diagonal, 1.0) * self.open

    def loss(self) -> Tensor:
        """Equation 5."""
        return self.edges().mean()

    def forward(self, present: Tensor) -> Tensor:
        """What equation 2 adds to the attention scores. (clips, 1, tokens) -> (clips, tokens, tokens)"""
        if not self.settings.graph:
            bias = torch.zeros_like(self.open, dtype=torch.float32)
        elif self.settings.graph_bias == "log":
            bias = F.logsigmoid(self.logits).masked_fill(self.diagonal, 0.0)
        else:
            bias = self.settings.graph_lambda * (1 - self.edges())
        # A padding row keeps itself, lest its softmax be NaN. Nothing reads it.
        return torch.where((self.open & present) | self.diagonal, bias, -torch.inf)

    def concept_weights(self) -> Tensor:
        """Figure 9: the sums of region D's columns, scaled to 0..1. They go by rank, whatever the video."""
        sums = self.edges()[: self.concepts, : self.concepts].sum(dim=0)
        return (sums - sums.min()) / (sums.max() - sums.min()).clamp(min=1e-12)
