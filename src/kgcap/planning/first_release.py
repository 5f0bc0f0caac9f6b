"""Taking over the results of kgcap 0.1.0, which wrote no records.

A result gets one if 0.1.0 would not have redone it, all that it was made from is there, and its files open.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import pyarrow.parquet as pq
from safetensors import SafetensorError, safe_open

from kgcap.planning.ledger import DECODING, Ledger, Work
from kgcap.planning.steps import PATH_KEYS
from kgcap.store.files import write_json
from kgcap.store.records import FOLDER
from kgcap.store.status import read_status

# Whatever is newer than this file was not made by 0.1.0.
BEGUN = Path("results", FOLDER, "begun.json")
# The names of their files hold their settings, and they take days.
EXTRACTION = (
    "sample_frames",
    "sample_dense_frames",
    "extract_appearance",
    "extract_motion",
    "extract_regions",
    "detect_regions",
    "transcribe",
    "import_shard",
)


class Remembered(NamedTuple):
    """What Snakemake has noted of the job that last wrote, or failed to write, a file."""

    parameters: list[str]  # the repr of each
    inputs: list[Path]  # without the `ancient` ones
    checksums: dict[Path, str]  # of the small inputs
    unfinished: bool


def begin_records() -> None:
    if not BEGUN.exists():
        write_json(BEGUN, "begun", {}, {})


class Inheritance:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.unverified = 0  # jobs that were taken over by their files' names and times

    def take_over(
        self, work: Work, remembered: Remembered | None, given: Mapping[str, Any], annotations: list[Path]
    ) -> None:
        """For a job without a record, after those before it. `given` is all of the job's parameters."""
        # Frames may have been deleted after use. Their status tells when they were made.
        kept = work.outputs[1:] if work.code.stages[0] == "sample_frames" else work.outputs
        if work.code.edits or not all(file.exists() for file in kept):
            return
        made = min(_modified(file) for file in kept if file.name != DECODING)
        inputs = [self._stand_in(file) for file in work.inputs]
        if not all(file.exists() for file in inputs):
            return
        newer = [file for file in inputs if _modified(file) > made]
        if remembered:
            current = self._agrees(work, remembered, newer)
        else:
            current = not newer and _looks_current(work, given, annotations, made)
        if current and _all_open(work.outputs):
            self._ledger.unsaved[work.outputs[0]] = self._ledger.describe(work, corrected=False)
            self.unverified += not remembered

    def _stand_in(self, file: Path) -> Path:
        return file.with_suffix(".json") if not file.exists() and self._ledger.record_of(file) else file

    def _agrees(self, work: Work, remembered: Remembered, newer: list[Path]) -> bool:
        parameters, checksums = set(remembered.parameters), remembered.checksums
        statuses = {file.with_suffix(".json") for file in remembered.inputs}  # read, and never declared
        return (
            not remembered.unfinished
            and any(repr(code) in parameters for code in work.code.first_digests)
            and all(repr(value) in parameters for value in work.parameters.values())
            and set(remembered.inputs) <= set(work.inputs) <= {*remembered.inputs, *statuses}
            and all(self._ledger.checksum(file) in (own, None) for file, own in checksums.items())
            and all(file in checksums or file.with_suffix(".parquet") in checksums for file in newer)
        )


def _looks_current(work: Work, given: Mapping[str, Any], annotations: list[Path], made: int) -> bool:
    """Without `.snakemake/`: whether it has the planned videos, and is newer than all that it read."""
    if work.code.stages[0] not in EXTRACTION or (BEGUN.exists() and _modified(BEGUN) <= made):
        return False
    videos = given.get("videos", {})
    read = [Path(file) for files in videos.values() for file in files] + annotations * ("spans" in given)
    read += [Path(given["settings"][key]) for key in PATH_KEYS if given["settings"].get(key)]
    if any(file.is_file() and _modified(file) > made for file in read) or not _all_open(work.outputs):
        return False
    status = read_status(work.outputs[1:])
    return videos.keys() == {*status.seconds, *status.problems}


def _modified(path: Path) -> int:
    """Snakemake keeps a folder's time in a file."""
    stamp = path / ".snakemake_timestamp"
    return (stamp if stamp.is_file() else path).stat().st_mtime_ns


def _all_open(outputs: Iterable[Path]) -> bool:
    """Each of these formats notices on opening that a file is cut short."""
    try:
        for output in outputs:
            for file in _model_files(output) if output.is_dir() else filter(Path.exists, [output]):
                if file.suffix == ".h5":
                    h5py.File(file, "r", locking=False).close()
                elif file.suffix == ".parquet":
                    pq.read_metadata(file)
                elif file.suffix == ".safetensors":
                    safe_open(file, "np")
                elif file.suffix == ".json":
                    json.loads(file.read_bytes())
                else:
                    file.stat()
    except (OSError, ValueError, KeyError, SafetensorError):
        return False
    return True


def _model_files(folder: Path) -> list[Path]:
    carried = json.loads((folder / "model.json").read_bytes())["files"].values()
    return [folder / name for name in ("weights.safetensors", *carried)]
