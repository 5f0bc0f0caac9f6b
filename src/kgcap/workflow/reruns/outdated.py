"""Why a run's scores may not be those of its present model or settings, as far as shows without planning."""

from collections.abc import Iterator, Mapping
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

from kgcap.config.files import read_config_files
from kgcap.config.loader import load_config
from kgcap.errors import KgcapError
from kgcap.store.files import read_json
from kgcap.store.records import file_in, home_of, name_in, read_record
from kgcap.utils.home import RESOURCES
from kgcap.workflow.planning.study import PlannedRun
from kgcap.workflow.reruns.checksums import Checksums
from kgcap.workflow.reruns.ledger import LOST, UNSCORED

CONFIGURATION = Path("config.yaml")


def why_outdated(folder: Path) -> str | None:
    """Nothing can be said of a run that was moved out of its working folder."""
    place = folder.absolute()
    if place.parts[-3:-1] != ("results", "runs"):
        return None
    with chdir(place.parents[2]):
        scores = Path(*place.parts[-3:], "scores.json")
        return next(_changed_files(scores, scores.parent, Checksums(), set()), None) or _other_settings(
            scores
        )


def _changed_files(output: Path, run: Path, checksum: Checksums, seen: set[Path]) -> Iterator[str]:
    """The run's own files are read. Of the others, which can be huge, the records are believed."""
    if output in seen or not (record := read_record(output)):
        return
    seen.add(output)
    for name, recorded in (record.outputs | record.inputs).items():
        file = file_in(home_of(output), name)
        first = home_of(file) / "model" if file.is_relative_to(home_of(file) / "model") else file
        if file.is_relative_to(run):
            now = checksum(file)
        else:
            own = None if recorded.startswith((LOST, UNSCORED)) else read_record(first)
            now = own.outputs.get(name_in(home_of(file), file), recorded) if own else recorded
        if now != recorded:
            yield f"{file} has changed since" if now else f"{file} is gone"
        yield from _changed_files(first, run, checksum, seen)


def _other_settings(scores: Path) -> str | None:
    name = scores.parent.name
    with suppress(KgcapError, KeyError):  # there is no such file, or it is for other runs
        before, now = scored_run(scores.parent), own_runs(read_config_files([CONFIGURATION]))[name]
        if (before.steps["model"].key, before.settings.decoding) != (
            now.steps["model"].key,
            now.settings.decoding,
        ):
            was, has = before.settings.model_dump(), now.settings.model_dump()
            changes = [
                f"{section}.{key} is {value} there, and was {was[section][key]}"
                for section in has
                for key, value in has[section].items()
                if value != was[section][key]
            ]
            return f"{CONFIGURATION} has other settings for this run: {'; '.join(changes)}"
    return None


def scored_run(folder: Path) -> PlannedRun:
    """As it was configured when it was scored."""
    (run,) = own_runs(read_json(folder / "run.json", "run")["configuration"]).values()
    return run


def own_runs(typed: Mapping[str, Any]) -> dict[str, PlannedRun]:
    config = load_config(typed, RESOURCES / "presets", str(CONFIGURATION))
    return {name: PlannedRun(name, config.dataset, run, name) for name, run in config.runs.items()}
