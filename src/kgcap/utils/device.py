"""Where networks run, and at which precision."""

import torch

from kgcap.utils.gpu import check_gpu


def best_device() -> torch.device:
    check_gpu()
    return torch.device(device_name())


def device_name() -> str:
    """Tries nothing, so that a login node with an old card can still download and check weights."""
    return "cuda" if torch.cuda.is_available() else "cpu"


def device_for(precision: str) -> torch.device:
    return torch.device("cpu") if precision == "int8" else best_device()


def at_precision(name: str) -> torch.autocast:
    return torch.autocast(device_for(name).type, torch.bfloat16, enabled=name == "bfloat16")
