"""The files that a model's folder carries besides its weights, so that it works wherever it is moved."""

import filecmp
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from kgcap.store.files import writing
from kgcap.utils.digests import file_digest


def bundle_files(
    made: Mapping[str, Path], external: Mapping[str, Path], copies: Path, folder: Path
) -> dict[str, str]:
    """Put the files in a model's `folder`, and return the place of each from there.

    They are hard links where the file system has them, since a study has hundreds of models. The workflow
    never writes into a file that it has `made`. The user may, so what is `external` goes via `copies`.
    """
    places = {name: f"{name}{path.suffix}" for name, path in made.items()}
    places |= {name: f"extractors/{name}/{path.name}" for name, path in external.items()}
    with writing(folder):
        for name, path in made.items():
            link_file(path, folder / places[name])
        for name, path in external.items():
            for file in _files(path):
                link_file(_copy_once(file, copies), folder / places[name] / file.relative_to(path))
    return places


def _files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    files = (file for file in path.rglob("*") if file.is_file())
    return [file for file in files if not any(part.startswith(".") for part in file.relative_to(path).parts)]


def _copy_once(file: Path, copies: Path) -> Path:
    copy = copies / f"{file_digest(file)}-{file.name}"
    if not (copy.exists() and filecmp.cmp(file, copy, shallow=False)):  # damage to a model reaches its link
        copies.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=copies) as own:  # several trainings may copy it at once
            Path(shutil.copyfile(file, Path(own, "partial"))).replace(copy)
    return copy


def link_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    try:
        os.link(source.resolve(), target)
    except OSError:
        shutil.copyfile(source, target)
