"""CAT's WordPieces, and the concept labels of the training clips."""

from dataclasses import asdict, dataclass
from pathlib import Path

from kgcap.store.files import Settings, read_json, write_json

# The first four are in the order of store.vocabulary's marks.
MARKS = ("[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]")
MASK = 4


@dataclass(frozen=True)
class ConceptLabels:
    pieces: list[str]  # the marks first
    labels: dict[str, list[str]]  # by training clip; each is one of the pieces


def write_labels(path: Path, settings: Settings, labels: ConceptLabels) -> None:
    write_json(path, "concepts", settings, asdict(labels))


def read_labels(path: Path) -> ConceptLabels:
    return ConceptLabels(**read_json(path, "concepts"))
