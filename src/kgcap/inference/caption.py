"""What captioning gives back."""

from dataclasses import dataclass
from typing import NamedTuple

from kgcap.store.predictions import Word


class Triple(NamedTuple):
    head: str
    relation: str
    tail: str
    graph: str  # general or specific
    label: str  # of the object for which it was retrieved


@dataclass(frozen=True)
class Caption:
    """A clip's caption, and what the model read. Each of those is None if the model reads no such thing."""

    start: float
    end: float
    caption: str
    objects: dict[str, float] | None = None  # each label's best score, best first
    speech: str | None = None
    triples: list[Triple] | None = None
    concepts: dict[str, float] | None = None  # with their probabilities, best first
    memory: dict[str, float] | None = None  # remembered captions with their nearness, nearest first
    words: list[Word] | None = None  # only if an explanation was asked for
