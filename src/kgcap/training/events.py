"""TensorBoard's events of a training.

PyTorch's `SummaryWriter` writes from a thread, which would meet a full disk with a traceback of its own.
"""

import shutil
import time
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from kgcap.store.files import writing


class Events:
    """`step` is the last one that was saved. Without a folder, nothing is written."""

    def __init__(self, folder: Path | None, step: int) -> None:
        self._path = folder and folder / f"events.out.tfevents.{time.time_ns()}"
        if folder and not step:
            shutil.rmtree(folder, ignore_errors=True)
        self._append(file_version="brain.Event:2")
        # Makes TensorBoard forget the steps that were lost with a killed training.
        self._append(step=step + 1, session_log=SessionLog(status=SessionLog.START))

    def write(self, step: int, scalars: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._append(step=step, summary=Summary(value=values))

    def _append(self, **fields: Any) -> None:
        if not self._path:
            return
        RecordWriter(record := BytesIO()).write(Event(wall_time=time.time(), **fields).SerializeToString())
        with writing(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)  # the user may clear it at any time
            with self._path.open("ab") as file:
                file.write(record.getvalue())
