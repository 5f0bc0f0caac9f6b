"""Knowledge-augmented video captioning. The names here are the whole public Python API."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from kgcap.errors import KgcapError

if TYPE_CHECKING:
    import networkx

    from kgcap.probe import CatCaptioner

__all__ = ["KgcapError", "load_cat", "load_graph"]


def load_cat(folder: str | os.PathLike[str]) -> "CatCaptioner":
    """The CAT in a run's `model` folder. Its method `caption` takes a video file."""
    from kgcap.probe import CatCaptioner

    return CatCaptioner(Path(folder))


def load_graph(path: str | os.PathLike[str]) -> "networkx.MultiDiGraph":
    """A general or specific graph. Edges run from head to tail, and have a `relation` and a `weight`."""
    from kgcap.knowledge.export import to_networkx

    return to_networkx(Path(path))
