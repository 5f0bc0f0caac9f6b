"""Starting from a trained model, whose words may be others."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from kgcap.errors import KgcapError
from kgcap.models.captioner import Captioner, Description
from kgcap.models.features import USUAL_SHARES


@torch.no_grad()
def adopt(
    network: nn.Module, captioner: Captioner[Any, Any], weights: Mapping[str, Tensor], earlier: Description
) -> None:
    """The rows of new words keep their start, and so does a flag that the new clips set."""
    named, named_earlier = captioner.row_names(captioner.description), captioner.row_names(earlier)
    own = network.state_dict()
    for name in sorted((own.keys() | weights.keys()) - {USUAL_SHARES}):
        by_rows = int(name in named)
        if (
            name not in own
            or name not in weights
            or own[name].shape[by_rows:] != weights[name].shape[by_rows:]
        ):
            raise KgcapError(
                f"The model in `training.init_from` differs from this run's in the size of {name}. "
                "Give this run the settings in that model's model.json."
            )
        if not by_rows:
            own[name].copy_(weights[name])
            continue
        row_of = {word: row for row, word in enumerate(named[name])}
        rows = [row_of[word] for word in named_earlier[name]]
        own[name][rows] = own[name][rows] | weights[name] if own[name].dtype == torch.bool else weights[name]
