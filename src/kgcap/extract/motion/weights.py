"""A motion network with its published weights."""

from collections.abc import Callable

import torch
from torch import nn

from kgcap.extract.weights.local import load_weights, read_weights
from kgcap.utils.device import best_device


def load_network(build: Callable[[], nn.Module], weights: str | None, what: str, head: str) -> nn.Module:
    """The network, ready to run. `what` names the right file, and `head` its layer after the feature."""
    found = read_weights(weights, "motion.weights", what)
    with torch.device("meta"):
        network = build()
    own = {name: value for name, value in found.items() if not name.startswith(f"{head}.")}
    load_weights(network, own, weights, "motion.weights", what)
    return network.eval().to(best_device())
