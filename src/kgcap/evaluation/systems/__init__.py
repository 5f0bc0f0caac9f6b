"""Any system's captions, scored or compared. These two functions are `kgcap.score` and `kgcap.compare`."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from kgcap.evaluation.systems.result import SystemComparison

Given = str | os.PathLike[str] | Mapping[Any, Any] | Sequence[Mapping[str, Any]]  # a file, or its content
Level = Literal["micro", "paragraph", "dense"]


def score(
    predictions: Given,
    references: Given | Sequence[Given],
    *,
    level: Level = "micro",
    split: str | None = None,
    format: str | None = None,
    covered: bool = False,
    ignore_unknown: bool = False,
    segmented: bool = False,
    meteor: bool = True,
) -> dict[str, Any]:
    """What `kgcap score --json` prints. In place of a file, give what a JSON file would hold."""
    from kgcap.evaluation.systems.scoring import Options, score_system

    options = Options(level, split, format, covered, ignore_unknown, segmented, meteor)
    return score_system(predictions, references, options)


def compare(
    systems: Sequence[Given] | Mapping[str, Given],
    references: Given | Sequence[Given],
    *,
    metrics: Sequence[str] | None = None,
    training: Given | Sequence[Given] | None = None,
    level: Level = "micro",
    split: str | None = None,
    format: str | None = None,
    covered: bool = False,
    ignore_unknown: bool = False,
    segmented: bool = False,
    meteor: bool = True,
) -> "SystemComparison":
    """Score each system and test it against the first, as `kgcap compare` does. A mapping names them."""
    from kgcap.evaluation.systems.comparing import compare_systems
    from kgcap.evaluation.systems.scoring import Options

    options = Options(level, split, format, covered, ignore_unknown, segmented, meteor)
    return compare_systems(systems, references, training, metrics, options)
