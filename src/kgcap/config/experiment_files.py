"""Reading experiments: the files in resources/experiments, and the configuration's over them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from kgcap.config.experiments import Experiment, Row
from kgcap.config.files import overlay, read_config_files
from kgcap.config.messages import explain, invalid, misspelt, unknown
from kgcap.config.schema import SECTIONS

Experiments = dict[str, Experiment]


def read_experiments(folder: Path, typed: Mapping[str, Any], source: str) -> tuple[Experiments, Experiments]:
    """Those of the files alone, and all as the configuration leaves them."""
    files = {path.stem: path for path in sorted(folder.glob("[!.]*.y*ml"), key=_natural)}
    contents = {name: read_config_files([path]) for name, path in files.items()}
    supplied = {name: _check(name, content, str(files[name])) for name, content in contents.items()}
    experiments = dict(supplied)
    for name, changes in typed.items():
        rows = changes.get("rows") if isinstance(changes, Mapping) else {}
        if name not in files and rows is None:
            raise invalid(source, [f"experiments.{name}: {unknown(name, files)} A new one needs `rows`."])
        if name in files and isinstance(rows, Mapping) and None in rows.values():
            raise invalid(source, [f"experiments.{name}.rows: to leave a row out, list the others in `only`"])
        experiments[name] = _check(name, overlay(contents.get(name, {}), changes), source)
    return supplied, experiments


def _check(name: str, content: Any, source: str) -> Experiment:
    at = f"experiments.{name}"
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,99}", name):
        raise invalid(source, [f"{at}: a name is a target, so use letters, digits and _"])
    if problems := misspelt(content, dict.fromkeys(Experiment.model_fields), f"{at}."):
        raise invalid(source, problems)
    if isinstance(rows := content.get("rows"), Mapping):
        if any(isinstance(row, bool) for row in rows):
            raise invalid(source, [f"{at}.rows: put a name such as on, off, yes or no in quotes"])
        content = {**content, "rows": {name: {} if row is None else row for name, row in rows.items()}}
    try:
        experiment = Experiment.model_validate(content)
    except ValidationError as error:
        raise invalid(source, [explain(detail, [at, *detail["loc"]]) for detail in error.errors()]) from None
    problems = misspelt(experiment.changes, SECTIONS, f"{at}.changes.")
    problems += misspelt(experiment.paper, SECTIONS, f"{at}.paper.")
    for name, row in experiment.rows.items():
        problems += misspelt(
            row.model_extra, dict.fromkeys(Row.model_fields) | SECTIONS, f"{at}.rows.{name}."
        )
    if experiment.sweep:
        section, key = experiment.sweep.key.split(".")
        problems += misspelt({section: {key: None}}, SECTIONS, f"{at}.sweep.key: ")
    if problems:
        raise invalid(source, problems)
    return experiment


def _natural(path: Path) -> list[Any]:
    """A paper's tables before its figures, and Figure 9 before Figure 10."""
    parts = re.split(r"(\d+)", path.stem.replace("_table", "_"))
    return [int(part) if part.isdecimal() else part for part in parts]
