"""The names in a trained model's folder. The planner reads them, without PyTorch."""

from pathlib import Path

from kgcap.errors import KgcapError

WEIGHTS, DESCRIPTION, DECODING = "weights.safetensors", "model.json", "decoding.json"


def trained_folder(given: Path) -> Path:
    """`given` is the folder `model`, or the run's that holds it."""
    path = given / "model" if (given / "model" / DESCRIPTION).is_file() else given
    if not (path / DESCRIPTION).is_file():
        raise KgcapError(
            f"{given} is not a trained model's folder, which holds {DESCRIPTION}. "
            "Give one such as results/runs/textkg/model; `kgcap run` makes it."
        )
    return path
