"""The stage of a captioner's own pretrained weights. Training reads only what it stores."""

from pathlib import Path

from kgcap.config.backends import load_backend
from kgcap.config.sections import Chosen
from kgcap.store.model import write_weights


def prepare_weights(name: str, settings: Chosen, output: Path) -> None:
    weights, description = load_backend(name, settings)
    apart = {key: weight.detach().cpu().contiguous().clone() for key, weight in weights.items()}  # if tied
    write_weights(output, name, {"description": description}, apart)
