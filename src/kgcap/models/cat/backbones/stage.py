"""The backbone stage: check the published weights against the network, long before training needs them."""

from pathlib import Path

from kgcap.config.backends import backend_module
from kgcap.config.schema import Backbone
from kgcap.store.model import write_weights


def prepare_backbone(settings: Backbone, output: Path) -> None:
    network = backend_module("backbone", settings.backend).pretrained(settings)
    write_weights(output, "backbone", settings.model_dump(), network.state_dict())
