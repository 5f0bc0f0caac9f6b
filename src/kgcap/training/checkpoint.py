"""The state from which a training continues. The first process writes it, and any number can resume."""

import logging
import zipfile
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch

from kgcap.store.files import HEADER_KEY, check_header, make_header, reading, replacing
from kgcap.training import distributed
from kgcap.training.trainer import Trainer
from kgcap.utils import stopping

log = logging.getLogger(__name__)


class Checkpoint:
    """A `record` is what the loop knows besides the trainer."""

    def __init__(self, path: Path, trainer: Trainer) -> None:
        self._path, self._trainer, self._timer = path, trainer, stopping.Timer()

    def restore(self) -> dict[str, Any]:
        """Returns the record, which is empty if nothing was saved."""
        if not self._path.exists():
            return {}
        if not _is_whole(self._path):
            log.warning("%s is damaged, so training starts again", self._path)
            return {}
        with reading(self._path, RuntimeError, EOFError, UnpicklingError):
            state = torch.load(self._path, map_location="cpu", weights_only=True)
        check_header(self._path, state.get(HEADER_KEY), "resume")
        self._trainer.load_state_dict(state["trainer"])
        log.info("resuming at step %d", self._trainer.step)
        return state["record"]

    def after_step(self, record: dict[str, Any]) -> None:
        """If any process was told to stop, all stop here."""
        (stops,) = distributed.add_up([stopping.asked.is_set()])
        if stops or self._timer.due:
            self.save(record)
        if stops:
            log.info("saved at step %d", self._trainer.step)
            distributed.add_up([0])  # none leaves before the state is written
            raise stopping.StoppedError

    def save(self, record: dict[str, Any]) -> None:
        if distributed.rank():
            return
        header = make_header("resume", self._trainer.settings.model_dump())
        # Given a name and not a file, torch hides why a write fails.
        with self._timer.saving(), replacing(self._path) as partial, partial.open("wb") as file:
            torch.save({HEADER_KEY: header, "trainer": self._trainer.state_dict(), "record": record}, file)


def _is_whole(path: Path) -> bool:
    """torch writes a checksum for each tensor, and does not look at it again."""
    with reading(path):
        try:
            with zipfile.ZipFile(path) as archive:
                return archive.testzip() is None
        except (zipfile.BadZipFile, EOFError, ValueError, NotImplementedError):
            return False
