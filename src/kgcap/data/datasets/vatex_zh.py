"""VATEX's Chinese captions."""

from kgcap.data.datasets import vatex
from kgcap.data.datasets.sources import Source
from kgcap.store.clips import Clip


def recognises(source: Source) -> bool:
    """A file that has English captions too is read as those, unless this format is named."""
    return vatex.recognises(source) and "enCap" not in source.json[0] and "chCap" in source.json[0]


def read(source: Source, problems: list[str]) -> list[Clip]:
    return vatex.read(source, problems, "chCap")
