"""What made a run: its configuration, seed, versions and the revisions of its hub models."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kgcap.store.files import read_json, write_json


def write_run(path: Path, configuration: Mapping[str, Any], model: Path) -> None:
    """The versions are those with which the model was trained."""
    trained = read_json(model / "model.json", "model")
    content = {name: trained[name] for name in ("versions", "device", "threads")}
    content["processes"], content["revisions"] = trained.get("processes", 1), trained.get("revisions", {})
    seed = trained["recipe"].get("training", {}).get("seed", 0)
    write_json(path, "run", {}, {"configuration": configuration, "seed": seed, **content})
