"""BERT's list of WordPieces, which CAT's captions and concepts share."""

from pathlib import Path

from kgcap.config import checkpoints
from kgcap.errors import KgcapError
from kgcap.extract.weights.hub import hub_files
from kgcap.store.concepts import MARKS

FILE = checkpoints.PIECES_FILE
REMEDY = f"Set `concepts.model` to an uncased BERT model on the hub, or to a folder with its {FILE}."


def fetch_pieces(model: str) -> Path:
    """The vocab.txt of a folder, or of a model on the hub."""
    try:
        files = list(Path(model).glob(FILE)) if Path(model).is_dir() else hub_files(model, [FILE])
    except Exception as error:  # the hub client has many of its own
        raise KgcapError(f"Cannot download the {FILE} of {model!r}: {error}\n{REMEDY}") from error
    if not files:
        raise KgcapError(f"{model} has no {FILE}. {REMEDY}")
    return files[0]


def read_pieces(model: str) -> list[str]:
    """The marks, then the model's other pieces in their order."""
    path = fetch_pieces(model)
    try:
        pieces = [line for line in path.read_text(encoding="utf-8-sig").split("\n") if line]
    except (OSError, ValueError) as error:
        raise KgcapError(f"Cannot read {path}: {error}. {REMEDY}") from error
    if missing := [mark for mark in MARKS if mark not in pieces]:
        raise KgcapError(f"{path} is not a list of WordPieces: it lacks {', '.join(missing)}. {REMEDY}")
    if capital := next((piece for piece in pieces if piece.istitle() and piece.isascii()), None):
        raise KgcapError(f"{path} has capitals, as in {capital!r}, and CAT writes in lower case. {REMEDY}")
    return list(dict.fromkeys([*MARKS, *pieces]))
