"""A ranker chooses among a clip's candidate captions. It sees text, so it serves any captioner."""

from collections.abc import Sequence
from typing import NamedTuple


class Candidate(NamedTuple):
    text: str
    score: float  # the captioner's own; higher is better


def most_likely(candidates: Sequence[Candidate]) -> str:
    """A tie goes to the first."""
    return max(candidates, key=lambda candidate: candidate.score).text
