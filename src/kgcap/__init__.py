"""Knowledge-augmented video captioning. The names here are the whole public Python API."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from kgcap.errors import WORKFLOW_PROCESS, KgcapError
from kgcap.evaluation.systems import compare, score
from kgcap.renamed import Aliases
from kgcap.utils import memory, startup, telemetry
from kgcap.utils.home import SNAKEFILE

if TYPE_CHECKING:
    import networkx

    from kgcap.inference.model import Model
    from kgcap.inference.probe import CatProbe
    from kgcap.workflow.stored_videos import StoredVideos

__all__ = [
    "SNAKEFILE",
    "KgcapError",
    "compare",
    "load_cat",
    "load_graph",
    "load_model",
    "load_videos",
    "score",
]

# The command, the Snakefile and every job import this package before any library.
telemetry.turn_off()
sys.meta_path.append(Aliases())
if WORKFLOW_PROCESS in os.environ:
    memory.tell_when_uncaught()
    startup.collect_less()


def load_model(
    folder: str | os.PathLike[str] | None = None, *, vlm: str | os.PathLike[str] | None = None
) -> "Model":
    """The captioner in a run's `model` folder. Its method `caption` takes a video file.

    Without a folder it is a published video-language model: `vlm`, or else the smallest SmolVLM2.
    """
    from kgcap.inference.model import Model

    return Model(folder, vlm)


def load_cat(folder: str | os.PathLike[str]) -> "CatProbe":
    """The CAT in a run's `model` folder, for probing: its `caption` can hide pictures and swap concepts."""
    from kgcap.inference.probe import CatProbe

    return CatProbe(Path(folder))


def load_videos(run: str | os.PathLike[str]) -> "StoredVideos":
    """The videos behind a run's folder, by id. Each has its features, regions, speech and triples."""
    from kgcap.workflow.stored_videos import StoredVideos

    return StoredVideos(Path(run))


def load_graph(path: str | os.PathLike[str]) -> "networkx.MultiDiGraph":
    """A general or specific graph. Edges run from head to tail, and have a `relation` and a `weight`."""
    from kgcap.knowledge.export import to_networkx

    return to_networkx(Path(path))
