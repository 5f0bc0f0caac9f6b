"""Whether a job's results are current. That follows from their record, their bytes and the plan alone.

They are current if the record has the planned settings and code, and the checksums of the inputs and outputs
that are there now. A record is written only after its job has succeeded, so no failure can make one true.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from kgcap.errors import KgcapError
from kgcap.extract.weights.revisions import of_receipts
from kgcap.store.clips import checkpoint_split, read_reference_sets
from kgcap.store.records import (
    Record,
    file_in,
    home_of,
    name_in,
    read_record,
    revisions_of,
    write_record,
)
from kgcap.utils.digests import digest
from kgcap.workflow.reruns.affected import affected_videos
from kgcap.workflow.reruns.checksums import Checksums
from kgcap.workflow.reruns.releases import FINDING, Code, corrections, unreleased

DECODING = "decoding.json"  # in a model's folder, but the rule `predict` keeps it current
LOST, UNSCORED = "lost-", "unscored-"
_IN_WORDS = {
    "content": "a video or another file that it reads",
    "step": "the settings behind the model",
    "carried": "a file that the model carries",
    "clips": "a clip's start or end",
    "meteor": "whether Java is installed",
}


@dataclass(frozen=True)
class Work:
    """A job, as planned."""

    parameters: Mapping[str, Any]  # those that decide its results, besides the key in their path
    defaults: Mapping[str, Any]
    code: Code
    inputs: list[Path]  # those that decide its results
    outputs: list[Path]
    temporary: list[Path] = field(default_factory=list)  # outputs that are deleted once they are read
    receipts: list[Path] = field(default_factory=list)
    given: Mapping[str, Any] = field(default_factory=dict)  # all of its parameters, and its `input`

    @property
    def unscored(self) -> list[Path]:
        """Its table of clips, if it reads no caption that is only for scoring."""
        clips = self.given["input"].get("clips") if self.given.get("unscored") else None
        return [Path(clips)] if clips else []

    @property
    def digests(self) -> dict[str, str]:
        """An empty parameter is left out, so that a release can add one."""
        return {name: digest(value) for name, value in self.parameters.items() if value}


class Ledger:
    def __init__(self, answers: Mapping[str, str]) -> None:
        """`answers` is the configuration's `corrections`."""
        self.checksum, self._answers = Checksums(), answers
        self.uncorrected: Counter[str] = Counter()  # the jobs that are current but for each correction
        self.affected: dict[str, set[str]] = defaultdict(set)  # their videos, where the correction can tell
        self.unsaved: dict[Path, Record] = {}  # by first output

    def record_of(self, output: Path) -> Record | None:
        return self.unsaved.get(output) or read_record(output)

    def why(self, work: Work) -> str:
        """The reason to run the job, or nothing if its results are current."""
        record, home = self.record_of(work.outputs[0]), home_of(work.outputs[0])
        if FINDING in work.code.corrections and _found_the_old_way(work, record):
            self._count(FINDING, _affected(FINDING, work))  # below, the job would only look changed
        if lost := [file for file in work.outputs if not file.exists() and file not in work.temporary]:
            return f"{lost[0]} is missing"
        if not record:
            return f"{work.outputs[0]} has no record of how it was made"
        if changed := changed_settings(work, record):
            return "Changed: " + ", ".join(_IN_WORDS.get(name, f"its {name}") for name in changed)
        if edited := _differing(unreleased(record.edits), work.code.edits):
            return f"Changed: the code of {', '.join(edited)}"
        if later := [name for name in record.corrections if name not in work.code.corrections]:
            return f"Made by a later release, with the correction {later[0]}"
        outputs = {file_in(home, name): checksum for name, checksum in record.outputs.items()}
        for file in [*outputs, *(file for file in work.outputs if not file.is_dir())]:
            if self.checksum(file) != outputs.get(file) and (file.exists() or file not in work.temporary):
                return f"{file} is {'damaged or edited' if file.exists() else 'missing'}"
        inputs = {file_in(home, name): checksum for name, checksum in record.inputs.items()}
        now = self._input_checksums(work)
        for file in work.unscored:
            if inputs.get(file) == self.checksum(file):  # an earlier record has that of the whole file
                inputs[file] = now[file] or ""
                noted = {**record.inputs, name_in(home, file): inputs[file]}
                record = self.unsaved[work.outputs[0]] = replace(record, inputs=noted)
        for file in _differing(inputs, now):
            if not (file in now and self._stands_for(inputs.get(file), file)):
                return f"Made from another {file}" if file in inputs else f"Made without {file}"
        if work.defaults.keys() - record.defaults.keys():  # a new setting, which is taken to change nothing
            record = self.unsaved[work.outputs[0]] = replace(record, defaults=dict(work.defaults))
        return self._correction(work, record)

    def describe(self, work: Work, corrected: bool = True) -> Record:
        """The record of the job's files as they are. Old results have the corrections that change nothing."""
        home = home_of(work.outputs[0])
        corrections = [name for name in work.code.corrections if corrected or _affected(name, work) == []]
        made = lost_file(work.digests, work.code.edits, corrections)
        return Record(
            work.digests,
            dict(work.defaults),
            work.code.edits,
            corrections,
            {name_in(home, file): own or "" for file, own in self._input_checksums(work).items()},
            {name_in(home, file): self.checksum(file) or made for file in _files(work.outputs)},
            revisions_of(map(self.record_of, work.inputs)) | of_receipts(work.receipts),
        )

    def record(self, work: Work) -> None:
        self.unsaved.pop(work.outputs[0], None)
        write_record(work.outputs[0], self.describe(work))

    def save(self) -> None:
        for output, record in self.unsaved.items():
            write_record(output, record)
        self.unsaved.clear()

    def _correction(self, work: Work, record: Record) -> str:
        videos = {
            name: _affected(name, work) for name in work.code.corrections if name not in record.corrections
        }
        lacking = [name for name, own in videos.items() if own != []]
        if len(lacking) < len(videos):
            had = [name for name in work.code.corrections if name not in lacking]
            self.unsaved[work.outputs[0]] = replace(record, corrections=had)
        for name in lacking:
            self._count(name, videos[name])
        redone = [name for name in lacking if self._answers.get(name, corrections()[name].usual) != "keep"]
        return " ".join(f"Corrected: {corrections()[name].what}" for name in redone)

    def _count(self, correction: str, videos: list[str] | None) -> None:
        if videos != []:
            self.uncorrected[correction] += 1
            self.affected[correction].update(videos or [])

    def _input_checksums(self, work: Work) -> dict[Path, str | None]:
        whole = {file: self._input_checksum(file) for file in _files(work.inputs)}
        return whole | {
            file: own and _without_scored(file, own) for file in work.unscored for own in [whole[file]]
        }

    def _input_checksum(self, file: Path) -> str | None:
        """Frames that were deleted after use are known by their record."""
        if (checksum := self.checksum(file)) or not (record := self.record_of(file)):
            return checksum
        return record.outputs.get(name_in(home_of(file), file))

    def _stands_for(self, recorded: str | None, file: Path) -> bool:
        record = self.record_of(file)
        return bool(record and recorded == lost_file(record.parameters, record.edits, record.corrections))


def _without_scored(table: Path, checksum: str) -> str:
    """Stands for a table of clips, but for the text of the captions that neither train nor choose a model."""
    with suppress(KgcapError, OSError):  # it is lost or damaged, and will be made again
        return _digest_unscored(table, checksum)
    return checksum


@cache
def _digest_unscored(table: Path, checksum: str) -> str:
    clips = [clip for own in read_reference_sets(table) for clip in own]
    read = "train", checkpoint_split(clips)
    rows = [vars(clip) | ({} if clip.split in read else {"captions": bool(clip.captions)}) for clip in clips]
    return f"{UNSCORED}{digest(rows)}"


def changed_settings(work: Work, record: Record) -> list[str]:
    edited = [name for name, value in work.defaults.items() if record.defaults.get(name, value) != value]
    return [*_differing(record.parameters, work.digests), *edited]


def lost_file(parameters: Mapping[str, str], edits: Mapping[str, str], corrections: list[str]) -> str:
    """In place of the checksum of frames that were deleted before any record: all that decided them."""
    return f"{LOST}{digest([parameters, edits, corrections])}"


def _found_the_old_way(work: Work, record: Record | None) -> bool:
    """A shard without results goes by the others of its stage, since it may have had no video until now."""
    records: Iterable[Record | None] = [record]
    if not (status := work.outputs[-1]).exists():
        if not (others := sorted(status.parent.glob("*-of-*.json"))):
            return False
        records = (read_record(other.with_suffix(work.outputs[0].suffix)) for other in others)
    return not any(own and FINDING in own.corrections for own in records)


def _affected(correction: str, work: Work) -> list[str] | None:
    return affected_videos(correction, work.given, work.outputs[0])


def _differing(recorded: Mapping[Any, Any], now: Mapping[Any, Any]) -> list[Any]:
    return [name for name in {**recorded, **now} if recorded.get(name) != now.get(name)]


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    """With each folder's files in its place."""
    for path in paths:
        if path.is_dir():
            inside = sorted(file for file in path.rglob("[!.]*") if file.is_file())
            yield from (file for file in inside if file != path / DECODING)
        else:
            yield path
