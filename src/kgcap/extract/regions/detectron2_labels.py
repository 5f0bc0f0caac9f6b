"""A detector's label list: one class a line, in the order of its outputs."""

import re
from pathlib import Path

from kgcap.data.delimited import read_lines
from kgcap.errors import KgcapError


def read_labels(path: Path, classes: int) -> list[str]:
    """Commas inside a label stay, as they separate its synonyms. A spreadsheet's quotes and padding go."""
    cells = (line.strip().strip(",;").strip().strip('"').strip() for line in read_lines(path))
    labels = [cell for cell in cells if cell]
    if len(labels) != classes:
        raise KgcapError(
            f"{path} has {len(labels):,} labels, and the config in regions.config has {classes:,} classes. "
            "Give one label a line in the detector's order, with no header and no line for the background."
        )
    if any("\t" in label for label in labels) or all(re.match(r"\d+[\s,;:.]+\S", label) for label in labels):
        raise KgcapError(f"{path} has numbered lines or several columns. Keep only the labels, one a line.")
    return labels
