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

from kgcap.store.arrays import group_name
from kgcap.store.files import write_json
from kgcap.store.records import FOLDER
from kgcap.store.status import read_status
from kgcap.workflow.planning.steps import PATH_KEYS
from kgcap.workflow.reruns.ledger import DECODING, Ledger, Work

# Whatever is newer than this file was not made by 0.1.0.
BEGUN = Path("results", FOLDER, "begun.json")
ON_FRAMES = ("extract_appearance", "extract_regions", "detect_regions")
# The names of their files hold their settings, and they take days.
EXTRACTION = (
    *ON_FRAMES,
    "sample_frames",
    "sample_dense_frames",
    "extract_motion",
    "transcribe",
    "import_shard",
)
# Those of which Snakemake took note, besides the code's digest.
PARAMETERS = {
    *("settings", "content", "clips", "stage", "names", "timed", "not_found", "on_bad_video", "step"),
    *("owns_model", "split", "regions", "keep", "min_count", "meteor", "page"),
}


class Metadata(NamedTuple):
    """What Snakemake has noted of the job that last wrote, or failed to write, a file."""

    parameters: list[str]  # the repr of each
    inputs: list[Path]  # without the `ancient` ones
    checksums: dict[Path, str]  # of the small inputs
    unfinished: bool


def begin_records() -> None:
    if not BEGUN.exists():
        write_json(BEGUN, "begun", {}, {})


class Migration:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.unverified = 0  # jobs that were taken over by their files' names and times

    def adopt(
        self, work: Work, metadata: Metadata | None, given: Mapping[str, Any], annotations: list[Path]
    ) -> None:
        """For a job without a record, after those before it.

        `given` is all of the job's parameters, with the `videos` behind the frames that it reads.
        """
        kept = work.outputs[1:] if work.code.stages[0] == "sample_frames" else work.outputs
        if work.code.edits or not (all(file.exists() for file in kept) and _all_open(work.outputs)):
            return
        made = min(_modified(file) for file in kept if file.name != DECODING)
        doubtful = [file for file in work.inputs if not file.exists() or _modified(file) > made]
        if doubtful and self._has_the_same_frames(work, given, made):
            doubtful = []
        if metadata:
            current = self._agrees(work, metadata, doubtful)
        else:
            current = not doubtful and _looks_current(work, given, annotations, made)
        if current:
            self._ledger.unsaved[work.outputs[0]] = self._ledger.describe(work, corrected=False)
            self.unverified += not metadata

    def _has_the_same_frames(self, work: Work, given: Mapping[str, Any], made: int) -> bool:
        """Frames may have been deleted after use, and sampled again for another model."""
        frames = work.inputs[0]
        if work.code.stages[0] not in ON_FRAMES or not self._ledger.record_of(frames):
            return False
        if not (status := frames.with_suffix(".json")).exists() or not _all_open([status]):
            return False
        # Sampled since the upgrade, they may be of a video that was replaced by an older file.
        time = "st_ctime_ns" if _is_recent(_modified(status)) else "st_mtime_ns"
        changes = (getattr(file.stat(), time) for file in _videos(given))
        unchanged = _modified(status) <= made or all(change <= made for change in changes)
        with h5py.File(work.outputs[0], "r", locking=False) as shard:
            return unchanged and set(shard) == set(map(group_name, read_status([status]).seconds))

    def _agrees(self, work: Work, metadata: Metadata, doubtful: list[Path]) -> bool:
        parameters, checksums = set(metadata.parameters), metadata.checksums
        statuses = {file.with_suffix(".json") for file in metadata.inputs}  # read, and never declared
        return (
            not metadata.unfinished
            and any(repr(code) in parameters for code in work.code.first_digests)
            and all(repr(work.parameters[name]) in parameters for name in work.parameters.keys() & PARAMETERS)
            and set(metadata.inputs) <= set(work.inputs) <= {*metadata.inputs, *statuses}
            and all(self._ledger.checksum(file) in (own, None) for file, own in checksums.items())
            and all(
                file.exists() and checksums.keys() & {file, file.with_suffix(".parquet")} for file in doubtful
            )
        )


def _looks_current(work: Work, given: Mapping[str, Any], annotations: list[Path], made: int) -> bool:
    """Without `.snakemake/`: whether it has the planned videos, and is newer than all that it read."""
    if work.code.stages[0] not in EXTRACTION or _is_recent(made):
        return False
    read = _videos(given) + annotations * ("spans" in given)
    read += [Path(given["settings"][key]) for key in PATH_KEYS if given["settings"].get(key)]
    if any(file.is_file() and _modified(file) > made for file in read):
        return False
    status = read_status(work.outputs[1:])
    return work.code.stages[0] in ON_FRAMES or given["videos"].keys() == {*status.seconds, *status.problems}


def _is_recent(time: int) -> bool:
    return BEGUN.exists() and _modified(BEGUN) <= time


def _videos(given: Mapping[str, Any]) -> list[Path]:
    return [Path(file) for files in given.get("videos", {}).values() for file in files]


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
