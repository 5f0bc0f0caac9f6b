"""Knowledge-augmented video captioning. The names here are the whole public Python API."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from kgcap import telemetry
from kgcap.errors import KgcapError
from kgcap.home import SNAKEFILE

if TYPE_CHECKING:
    import networkx

    from kgcap.captioning.model import Model
    from kgcap.probe import CatCaptioner

__all__ = ["SNAKEFILE", "KgcapError", "load_cat", "load_graph", "load_model"]

# The command, the Snakefile and every job import this package before any library.
telemetry.turn_off()


def load_model(folder: str | os.PathLike[str]) -> "Model":
    """The TextKG or CAT in a run's `model` folder. Its method `caption` takes a video file."""
    from kgcap.captioning.model import Model

    return Model(Path(folder))


def load_cat(folder: str | os.PathLike[str]) -> "CatCaptioner":
    """The CAT in a run's `model` folder, for probing: its `caption` can hide pictures and swap concepts."""
    from kgcap.probe import CatCaptioner

    return CatCaptioner(Path(folder))


def load_graph(path: str | os.PathLike[str]) -> "networkx.MultiDiGraph":
    """A general or specific graph. Edges run from head to tail, and have a `relation` and a `weight`."""
    from kgcap.knowledge.export import to_networkx

    return to_networkx(Path(path))
