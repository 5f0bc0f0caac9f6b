"""Strict loading of a detector's weights. Detectron2's own checkpointer only warns of a mismatch."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from kgcap.errors import KgcapError
from kgcap.extract.regions.detectron2_pickle import refuse_pickle

# The Visual Genome port also predicts attributes, which regions do not use.
ATTRIBUTES = tuple(f"roi_heads.box_predictor.{name}." for name in ("cls_embedding", "fc_attr", "attr_score"))
STATISTICS = (".running_mean", ".running_var")
STEP_COUNT = ".num_batches_tracked"


def read_weights(path: Path) -> dict[str, Tensor]:
    refuse_pickle(path)
    try:
        if path.suffix.lower() == ".safetensors":
            return load_file(path)
        content = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # damaged files raise exceptions of many kinds
        raise KgcapError(
            f"Cannot read {path}: it is cut short or damaged, or holds more than tensors "
            f"({type(error).__name__}). Download it again, or give a .safetensors or .pth file of weights."
        ) from error
    weights = content.get("model", content) if isinstance(content, dict) else None
    if not isinstance(weights, dict) or not all(isinstance(value, Tensor) for value in weights.values()):
        raise KgcapError(f"{path} is not a Detectron2 checkpoint. Give one with its tensors under `model`.")
    return weights


def load_weights(model: nn.Module, weights: dict[str, Tensor], path: Path) -> None:
    """Fill every weight of the model from those of the file at `path`, which may hold no others."""
    # Buffers outside the state dict (anchors, pixel statistics) come from the config, unless the file has
    # them: the older Detectron2 behind the Visual Genome port saved and restored them.
    targets = dict(model.named_buffers()) | model.state_dict()
    needed = {name for name in model.state_dict() if not name.endswith(STEP_COUNT)}
    if not any(name.endswith(STATISTICS) for name in weights):
        # Early releases folded the statistics of every frozen batch norm into its scale and shift.
        needed = {name for name in needed if not name.endswith(STATISTICS)}
    used = {
        name: value
        for name, value in weights.items()
        if not name.startswith(ATTRIBUTES) and not name.endswith(STEP_COUNT)
    }
    faults = {
        "missing": sorted(needed - used.keys()),
        "not in the network": sorted(used.keys() - targets.keys()),
        "of the wrong shape": [
            f"{name}, which is {list(value.shape)} for {list(targets[name].shape)}"
            for name, value in used.items()
            if name in targets and value.shape != targets[name].shape
        ],
        "not finite": [name for name, value in used.items() if not value.isfinite().all()],
    }
    if found := [f"{len(names)} {fault} (first: {names[0]})" for fault, names in faults.items() if names]:
        raise KgcapError(
            f"The weights in {path} do not fit the network: {'; '.join(found)}. "
            "Set regions.config to the config that they were trained with, or download them again."
        )
    for name, value in used.items():
        targets[name].copy_(value.detach())
