"""Where networks run, and at which precision."""

import torch

from kgcap.utils.gpu import check_gpu


def best_device() -> torch.device:
    check_gpu()
    return torch.device(device_name())


def device_name() -> str:
    """Tries nothing, so that a login node with an old card can still download and check weights."""
    return "cuda" if torch.cuda.is_available() else "cpu"


def at_precision(name: str) -> torch.autocast:
    return torch.autocast(best_device().type, torch.bfloat16, enabled=name == "bfloat16")
