"""A run's earlier results: a numbered folder for each time that a changed setting replaced them."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from kgcap.store.bundle import link_file
from kgcap.store.files import Entries, read_json, replacing_folder, write_json, writing

NOTE = "earlier.json"


class Earlier(NamedTuple):
    folder: Path
    run: str
    kept: str  # when
    settings: dict[str, Any]  # by `section.key`
    checksums: dict[str, str]  # by which the same results are known again


def earlier_home(run: Path) -> Path:
    """Apart from results/runs/, so that nothing that looks there can take them for current."""
    return run.parent.parent / "earlier" / run.name


def write_earlier(
    run: Path, files: Iterable[Path], settings: Mapping[str, Any], checksums: Mapping[str, str]
) -> Path:
    """The run's `files` become hard links where they can, since the workflow never writes into one."""
    folder = earlier_home(run) / str(max(_numbers(run), default=0) + 1)
    with replacing_folder(folder) as partial, writing(folder):
        for file in files:
            link_file(file, partial / file.relative_to(run))
        kept = datetime.now().astimezone().isoformat(" ", "minutes")
        write_json(
            partial / NOTE,
            "earlier",
            {},
            {"run": run.name, "kept": kept, "settings": settings, "checksums": checksums},
        )
    return folder


def read_earlier(folder: Path) -> Earlier:
    note = Entries(folder / NOTE, read_json(folder / NOTE, "earlier"))
    return Earlier(folder, note["run"], note["kept"], dict(note["settings"]), dict(note["checksums"]))


def list_earlier(run: Path) -> list[Path]:
    """The latest first."""
    return [earlier_home(run) / str(number) for number in sorted(_numbers(run), reverse=True)]


def _numbers(run: Path) -> list[int]:
    return [int(path.name) for path in earlier_home(run).glob("[1-9]*") if path.name.isdecimal()]
