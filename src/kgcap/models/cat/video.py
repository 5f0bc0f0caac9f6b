"""CAT's video transformer and concept parser (section III-A of the paper)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from kgcap.config.schema import Training
from kgcap.models.cat.backbones.interface import VideoEncoder
from kgcap.models.cat.spec import Settings
from kgcap.models.interface import Captions, Group
from kgcap.store.vocabulary import PAD


class VideoParser(nn.Module):
    is_concept: Tensor

    def __init__(self, backbone: VideoEncoder, settings: Settings, shares: Tensor) -> None:
        """`shares` has, for each WordPiece, the share of training clips that have it as a concept."""
        super().__init__()
        self.backbone = backbone
        backbone.checkpointing = settings.checkpointing
        hidden, width = settings.hidden, settings.width
        self.project = nn.Sequential(
            nn.Linear(backbone.width, hidden), nn.Linear(hidden, width), nn.LayerNorm(width)
        )
        self.dropout = nn.Dropout(settings.dropout)
        self.top = min(settings.top_concepts, int((shares > 0).sum())) if settings.concepts else 0
        self.register_buffer("is_concept", shares > 0)
        initialise(self.project, settings.init_std)
        if self.top:
            self.parser = nn.Sequential(nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, len(shares)))
            initialise(self.parser, settings.init_std)
            # It starts by naming the most frequent concepts, and need not learn that most pieces are none.
            self.parser[-1].get_parameter("bias").data.copy_(torch.logit(shares, eps=1e-5))

    def forward(self, video: Tensor) -> tuple[Tensor, Tensor]:
        """Video tokens (clips, N, width) and concept logits (clips, K), or (clips, 0) with concepts off."""
        tokens = self.dropout(self.project(self.backbone(video)))
        return tokens, self.parser(tokens.mean(dim=1)).float() if self.top else tokens[:, 0, :0]

    def best(self, logits: Tensor) -> Tensor:
        """The ids of the top concepts, best first. No gradient passes."""
        if self.top:
            logits = logits.masked_fill(~self.is_concept, -torch.inf)
        return logits.topk(self.top).indices


def concept_loss(logits: Tensor, labels: Tensor, captions: Captions) -> Tensor:
    """Equation 4. A clip counts once for each of its captions, as if each had a pass of its own."""
    targets = torch.zeros_like(logits).scatter_(1, labels, 1.0)
    targets[:, PAD] = 0.0
    losses = F.binary_cross_entropy_with_logits(logits, targets, reduction="none").mean(dim=1)
    return (losses * captions.counts()).sum() / captions.counts().sum()


def optimiser_group(name: str, weight: Tensor, settings: Training) -> Group:
    """The backbone has its own rate. The tables of attention biases do not decay, like other biases."""
    decays = weight.ndim > 1 and not name.endswith(("graph.logits", "bias_table"))
    return Group(decays, "backbone", settings.backbone_rate) if ".backbone." in name else Group(decays)


def initialise(module: nn.Module, std: float) -> None:
    for part in module.modules():
        if isinstance(part, nn.Linear | nn.Embedding):
            nn.init.normal_(part.weight, std=std)
        if isinstance(part, nn.Linear):
            nn.init.zeros_(part.bias)
