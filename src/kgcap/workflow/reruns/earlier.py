"""Keeping a run's model and scores before a changed setting replaces them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kgcap.config.schema import SECTION_OF, SECTIONS
from kgcap.errors import KgcapError
from kgcap.store.earlier import list_earlier, read_earlier, write_earlier
from kgcap.store.files import HEADER_KEY, read_json
from kgcap.store.model_folder import DESCRIPTION
from kgcap.store.records import read_record
from kgcap.utils.digests import file_hash
from kgcap.workflow.planning.differences import Flat, differing, flatten, settings_of
from kgcap.workflow.planning.study import PlannedRun
from kgcap.workflow.reruns.checksums import Checksums
from kgcap.workflow.reruns.outdated import scored_run

SCORED = ("predictions.json", "paragraphs.json", "scores.json", "videos.h5", "run.json")
DERIVED = ("memory.model", "retrieval.model")  # a step fills these in from other settings


class Results(NamedTuple):
    """What belongs together in a run's folder: a model, and scores only if they are that model's."""

    files: list[Path]
    settings: Flat
    checksums: dict[str, str]


def keep_earlier(run: PlannedRun, trains: bool, known_change: bool, checksum: Checksums) -> Path | None:
    """Before the run is trained, or else captioned, again. Returns where its results were kept, if anew.

    `known_change` says that the job's record has other settings, which the results alone may not show.
    """
    folder = Path(run.folder)
    found = _results(folder, checksum)
    if not (found.files if trains else "scores" in found.checksums):
        return None
    if not (known_change or differing(found.settings, settings_of(run))):
        return None
    for other in list_earlier(folder):
        with suppress(KgcapError):  # a damaged note vouches for nothing
            if found.checksums.items() <= read_earlier(other).checksums.items():
                return None
    return write_earlier(folder, *found)


def is_scored(run: PlannedRun) -> bool:
    """With the settings that it has now."""
    return _scored_settings(Path(run.folder)) == settings_of(run)


def checksums_of(folder: Path) -> dict[str, str]:
    """These small files tell a run's results apart: they hold its settings, history and scores."""
    files = {
        "model": folder / "model" / DESCRIPTION,
        "scores": folder / "scores.json",
        "run": folder / "run.json",
    }
    return {name: file_hash(file) for name, file in files.items() if file.is_file()}


def present_settings(folder: Path) -> Flat:
    """Those of the run's scores, but its model's where that has been trained since."""
    scored = _scored_settings(folder)
    trained = _trained_settings(folder)
    return trained if differing(trained, scored) else scored or trained


def _results(folder: Path, checksum: Checksums) -> Results:
    model = sorted(file for file in (folder / "model").rglob("*") if file.is_file())
    scored, checksums = [folder / name for name in SCORED], checksums_of(folder)
    if all(file.is_file() for file in scored) and all(_agreements(folder, checksum)):
        return Results([*model, *scored], _scored_settings(folder) or _trained_settings(folder), checksums)
    if "model" not in checksums:
        return Results([], {}, {})
    return Results(model, _trained_settings(folder), {"model": checksums["model"]})


def _agreements(folder: Path, checksum: Checksums) -> Iterator[bool]:
    """Whether the captions were made from the files beside them, and the scores too."""
    for output, before in ("predictions.json", f"model/{DESCRIPTION}"), ("scores.json", "predictions.json"):
        if record := read_record(folder / output):
            for name, recorded in record.inputs.items():
                if not name.startswith(".."):
                    yield checksum(folder / name) == recorded
        elif (folder / before).exists():
            yield (folder / before).stat().st_mtime <= (folder / output).stat().st_mtime


def _scored_settings(folder: Path) -> Flat:
    """Empty if this release cannot read them."""
    with suppress(KgcapError, KeyError):
        return settings_of(scored_run(folder))
    return {}


def _trained_settings(folder: Path) -> Flat:
    """A model states its own settings and its inputs', but not the dataset's."""
    with suppress(KgcapError, KeyError, OSError):
        recipe = read_json(path := folder / "model" / DESCRIPTION, "model")["recipe"]
        stages = json.loads(path.read_bytes())[HEADER_KEY]["settings"]["stages"]
        sections = {
            SECTION_OF.get(stage, stage): own for stage, own in stages.items() if stage != "added_text"
        }
        stated = flatten({name: own for name, own in (sections | recipe).items() if name in SECTIONS})
        return {key: value for key, value in stated.items() if key not in DERIVED}
    return {}
