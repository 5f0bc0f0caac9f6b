"""A trained model's folder, wherever it has been moved."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError

from kgcap.config.captioners import CAPTIONERS
from kgcap.config.pins import PINS
from kgcap.config.schema import Captioner, Recipe
from kgcap.errors import KgcapError
from kgcap.extract.weights import hub_cache
from kgcap.store.model import read_model
from kgcap.store.model_folder import DECODING, trained_folder
from kgcap.training.decoding_file import read_decoding


class Folder:
    needs_speech = True  # if it reads any: without transcripts, it listens

    def __init__(self, given: Path) -> None:
        self.path = path = trained_folder(given)
        self.weights, self.description = read_model(path)
        if "files" not in self.description:
            raise KgcapError(f"{path} lacks the files that read a new video. Run the workflow again.")
        if (name := Captioner(**self.description["recipe"].get("captioner", {})).backend) not in CAPTIONERS:
            raise KgcapError(f"{given} holds a {name} model. Install the kgcap that trained it.")
        if any(own.get("control", "none") != "none" for own in self.description["stages"].values()):
            raise KgcapError(
                f"{given} is an experiment's control, whose inputs a new video lacks. Choose another row."
            )
        self.recipe = Recipe(**self.description["recipe"])
        places = self.description["files"]
        needed = self.description["stages"].keys() & {"general_graph", "specific_graph", "words"}
        self.files = {name: path / places[name] for name in [*places, *needed]}
        if lost := [file for file in [path / DECODING, *self.files.values()] if not file.exists()]:
            raise KgcapError(f"{lost[0]} is missing. Copy the model's folder again, with all that is in it.")
        self.decoding, self.frequencies = read_decoding(path)
        self.revisions: dict[str, str] = dict(self.description.get("revisions", _main_branches()))

    def settings(self, stage: str) -> dict[str, Any]:
        """Those of a stage behind the model, with the folder's own files. Empty if the stage was not used."""
        own = {
            name.partition("/")[2]: str(file)
            for name, file in self.files.items()
            if name.startswith(f"{stage}/")
        }
        return {**self.description["stages"].get(stage, {}), **own}


def _main_branches() -> dict[str, str]:
    """A folder without revisions is of the first release, which read each model's main branch and no pin."""
    return {repository: commit for repository in PINS if (commit := hub_cache.main_commit(repository))}


@contextmanager
def fitting(folder: Path) -> Iterator[None]:
    """Around the building of a model from its folder."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise
    except (KeyError, TypeError, RuntimeError, ValidationError) as error:
        cause = " ".join(repr(error).split())
        raise KgcapError(
            f"The files in {folder} do not fit each other or this kgcap ({cause:.200}). "
            "Copy the folder again, or install the kgcap that trained it."
        ) from error
