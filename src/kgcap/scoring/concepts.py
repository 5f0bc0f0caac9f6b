"""How right a run's predicted concepts are."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from kgcap.store.files import read_json


def concept_precision(predicted: Mapping[str, Sequence[str]], statistics: Path) -> dict[str, Any]:
    """The share of a clip's concepts that its references have, and that of the most frequent in training."""
    stored = read_json(statistics, "concept statistics")
    top = max(map(len, predicted.values()))
    frequent = [word for word, _ in stored["frequent"][:top]]

    def precision(named: Mapping[str, Sequence[str]]) -> float:
        return 100 * fmean(len({*words} & {*stored["references"][clip]}) / top for clip, words in named.items())

    return {"top": top, "precision": precision(predicted), "frequent": precision(dict.fromkeys(predicted, frequent))}
