"""How right a run's predicted concepts are."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from kgcap.data.datasets.sources import load_json
from kgcap.store.files import read_json


def concept_precision(predictions: Path, statistics: Path) -> dict[str, Any] | None:
    """The share of a clip's concepts that its references have, and that of the most frequent in training."""
    predicted = {entry["image_id"]: entry.get("concepts", []) for entry in load_json(predictions)}
    if not (top := max(map(len, predicted.values()))):
        return None
    stored = read_json(statistics, "concept statistics")
    frequent = dict.fromkeys(predicted, tuple(word for word, _ in stored["frequent"][:top]))

    def precision(named: Mapping[str, Sequence[str]]) -> float:
        return 100 * fmean(len({*named[clip]} & {*stored["references"][clip]}) for clip in named) / top

    return {"top": top, "precision": precision(predicted), "frequent": precision(frequent)}
