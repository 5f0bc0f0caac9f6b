"""From what the user typed to checked settings: the preset, then the file, then each run's own changes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from kgcap.backends import BACKENDS
from kgcap.config import SECTIONS, Chosen, Config, Dataset
from kgcap.errors import KgcapError
from kgcap.planning.layers import foreign_keys, merge, readers

# Papers report these datasets' validation split, so the checkpoint is chosen on a part of train.
PROTOCOLS: dict[str, dict[str, Any]] = {
    format: {"dataset": {"holdout": True}, "decoding": {"split": "val"}}
    for format in ("youcook2", "activitynet")
}


def load_config(typed: Mapping[str, Any], presets: Path, source: str) -> Config:
    """Check a configuration. `source` names its files in messages; `presets` is the folder of presets."""
    preset = str(typed.get("preset", "light"))
    known = sorted(path.stem for path in presets.glob("*.yaml"))
    if preset not in known:
        raise _invalid(source, [f"preset: {_unknown(preset, known)}"])
    runs = typed.get("runs") or {}
    if not isinstance(runs, Mapping):
        raise _invalid(source, ["runs: give each run as `name: {}`, with its changes inside the braces"])

    top = {"preset": None, "downloads": None, "dataset": Dataset, "runs": None, **SECTIONS}
    problems = _misspelt(typed, top, "")
    for name, changes in runs.items():
        problems += _misspelt(changes, SECTIONS, f"runs.{name}.")
    if problems:
        raise _invalid(source, problems)

    defaults = yaml.safe_load((presets / f"{preset}.yaml").read_bytes())
    format = str((typed.get("dataset") or {}).get("format"))
    layers = [PROTOCOLS.get(format, {}), defaults, defaults.get("formats", {}).get(format, {})]
    runs = runs or {"cat" if _captioner(typed) == "cat" else "textkg": {}}
    content = {
        "preset": preset,
        "dataset": merge("dataset", (layer.get("dataset") for layer in [*layers, typed])),
        "runs": {
            str(name): _run(
                [*layers, defaults["captioners"].get(_captioner(typed, own), {}), typed, own or {}]
            )
            for name, own in runs.items()
        },
    } | {key: typed[key] for key in ["downloads"] if key in typed}
    try:
        config = Config.model_validate(content)
    except ValidationError as error:
        raise _invalid(source, [_explain(detail, runs) for detail in error.errors()]) from None
    problems = [
        problem
        for run in config.runs.values()
        for section in BACKENDS
        for problem in _unread(section, getattr(run, section))
    ]
    if problems:
        raise _invalid(source, problems)
    return config


def _captioner(*layers: Mapping[str, Any] | None) -> str:
    return str(merge("captioner", (layer.get("captioner") for layer in layers if layer)).get("backend"))


def _run(layers: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    run = {section: merge(section, (layer.get(section) for layer in layers)) for section in SECTIONS}
    if run["appearance"].get("backend") == run["motion"].get("backend") == "mart":  # one folder holds both
        for key in "source", "durations":
            run["motion"].setdefault(key, run["appearance"].get(key))
    return run


def _unread(section: str, settings: Chosen) -> list[str]:
    """A key that the chosen back end would pass over is a mistake."""
    if settings.backend not in BACKENDS[section]:
        return [f"{section}.backend: {_unknown(settings.backend, BACKENDS[section])}"]
    typed = settings.model_dump(exclude_defaults=True)
    return [
        f"{section}.{key}: the back end {settings.backend} does not read it. Remove it, "
        f"or set `{section}.backend` to {' or '.join(readers(section, key))}."
        for key in sorted(typed.keys() & foreign_keys(section, settings.backend))
    ]


def expand(typed: str) -> Path:
    """A path from the configuration, with `~` and environment variables filled in."""
    return Path(os.path.expanduser(os.path.expandvars(typed)))  # noqa: PTH111 (Path's raises for `~nobody`)


def user_path(typed: str, key: str, folder: bool | None = False) -> Path:
    """An existing file or folder, or either if `folder` is None."""
    path = expand(typed)
    if not path.exists():
        unset = ", or set the environment variable in it" if "$" in str(path) else ""
        raise KgcapError(f"{path} does not exist. Correct `{key}` in the configuration{unset}.")
    if folder not in (None, path.is_dir()):
        raise KgcapError(
            f"{path} is not a {'folder' if folder else 'file'}. Correct `{key}` in the configuration."
        )
    return path


def _misspelt(typed: Any, known: Mapping[str, type[BaseModel] | None], prefix: str) -> list[str]:
    if typed is None:
        return []
    if not isinstance(typed, Mapping):
        return [f"{prefix.rstrip('.')}: expected `key: value` lines, with keys among {', '.join(known)}"]
    problems = []
    for key, value in typed.items():
        if key not in known:
            homes = [
                f"`{name}.{key}`"
                for name, section in {"dataset": Dataset, **SECTIONS}.items()
                if key in section.model_fields
            ]
            hint = f" A key of this name is at {' and '.join(homes)}." if homes else ""
            problems.append(f"{prefix}{key}: {_unknown(str(key), known)}{hint}")
        elif section := known[key]:
            problems += _misspelt(value, dict.fromkeys(section.model_fields), f"{prefix}{key}.")
    return problems


def _unknown(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name.lower(), known, n=1)
    return f"unknown. Did you mean `{close[0]}`?" if close else f"unknown. Choose from {', '.join(known)}."


def _explain(detail: Any, runs: Mapping[str, Any]) -> str:
    """Word a validation error, at the key where the user typed the value."""
    place = [str(part) for part in detail["loc"] if part not in ("files", "splits", "[key]")]
    if place[0] == "runs" and len(place) == 4:
        _, run, section, key = place
        if key not in ((runs.get(run) or {}).get(section) or {}):
            place = [section, key]
    given = "" if isinstance(detail["input"], Mapping | None) else f" (got {detail['input']!r})"
    return f"{'.'.join(place)}: {detail['msg'].removeprefix('Value error, ')}{given}"


def _invalid(source: str, problems: Iterable[str]) -> KgcapError:
    lines = "".join(f"\n  {problem}" for problem in dict.fromkeys(problems))
    return KgcapError(f"The configuration in {source} is not valid:{lines}")
