"""From what the user typed to checked settings: the preset, then the file, then each run's own changes."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from kgcap.config.backends import BACKENDS
from kgcap.config.captioners import SPECS
from kgcap.config.merging import foreign_keys, merge, readers
from kgcap.config.messages import explain, invalid, misspelt, unknown
from kgcap.config.schema import SECTIONS, Config, Dataset, Run
from kgcap.errors import KgcapError

# Papers report these datasets' validation split, so the checkpoint is chosen on a part of train.
PROTOCOLS: dict[str, dict[str, Any]] = {
    format: {"dataset": {"holdout": True}, "decoding": {"split": "val"}}
    for format in ("youcook2", "activitynet")
}

Layer = Mapping[str, Any]
# Spelt out, so that a back end that no layer names still gets its default model.
_DEFAULT_BACKENDS = {
    section: {"backend": field.default}
    for section in BACKENDS
    if not (field := SECTIONS[section].model_fields["backend"]).is_required()
}
_OTHER_KEYS = (
    "preset",
    "downloads",
    "runs",
    "captioners",
    "datasets",
    "experiments",
    "seeds",
    "report",
    "corrections",
)


class Loader:
    """Checks a configuration. `source` names its files in messages; `presets` is the folder of presets."""

    def __init__(self, typed: Layer, presets: Path, source: str) -> None:
        self.typed, self.source, self.preset = typed, source, str(typed.get("preset", "light"))
        known = sorted(path.stem for path in presets.glob("*.yaml"))
        if self.preset not in known:
            raise invalid(source, [f"preset: {unknown(self.preset, known)}"])
        self._defaults = yaml.safe_load((presets / f"{self.preset}.yaml").read_bytes())

        problems = misspelt(typed, {**dict.fromkeys(_OTHER_KEYS), "dataset": Dataset, **SECTIONS}, "")
        problems += misspelt(typed.get("captioners"), dict.fromkeys(BACKENDS["captioner"]), "captioners.")
        for key in "runs", "captioners", "datasets":
            sections = {"dataset": Dataset, **SECTIONS} if key == "datasets" else SECTIONS
            for name, changes in self.named(key).items():
                problems += misspelt(changes, sections, f"{key}.{name}.")
        if problems:
            raise invalid(source, problems)

    def named(self, key: str) -> dict[str, Any]:
        """The entries under a key such as `runs`."""
        entries = self.typed.get(key) or {}
        if not isinstance(entries, Mapping):
            raise invalid(self.source, [f"{key}: give each as `name: {{}}`, with its keys inside the braces"])
        return {str(name): {} if entry is None else entry for name, entry in entries.items()}

    def own_runs(self) -> Config:
        format = str((self.typed.get("dataset") or {}).get("format"))
        captioner = _captioner(*self._base(format), self.typed)
        runs = self.named("runs") or {captioner if captioner in SPECS else "run": {}}
        return self.load(self.typed.get("dataset") or {}, {name: [own] for name, own in runs.items()})

    def load(
        self,
        dataset: Layer,
        runs: Mapping[str, Sequence[Layer]],
        under: Sequence[Layer] = (),
        at: str = "runs",
    ) -> Config:
        """Each run's layers lie over the file, and `under` between it and the preset.

        `at` is the key under which the user finds these runs.
        """
        base, defaults = self._base(str(dataset.get("format"))), self._defaults

        def layers(own: Sequence[Layer]) -> list[Layer]:
            captioner = _captioner(*base, self.typed, *own)
            typed = self.named("captioners").get(captioner, {})
            declared = SPECS[captioner].defaults if captioner in SPECS else {}
            preset = defaults["captioners"].get(captioner, {})
            return [*base, declared, preset, *under, self.typed, typed, *own]

        content = {
            "preset": self.preset,
            "dataset": merge("dataset", [*(layer.get("dataset") for layer in base), dataset]),
            "runs": {name: _run(layers(own)) for name, own in runs.items()},
        } | {key: self.typed[key] for key in ["downloads"] if key in self.typed}
        try:
            config = Config.model_validate(content)
        except ValidationError as error:
            raise invalid(self.source, [_explain(detail, runs, at) for detail in error.errors()]) from None
        problems = [
            problem
            for run in config.runs.values()
            for section in BACKENDS
            for problem in _unread(section, run)
        ]
        if problems:
            raise invalid(self.source, problems)
        return config

    def _base(self, format: str) -> list[Layer]:
        own = self._defaults.get("formats", {}).get(format, {})
        return [_DEFAULT_BACKENDS, PROTOCOLS.get(format, {}), self._defaults, own]


def load_config(typed: Layer, presets: Path, source: str) -> Config:
    """The `dataset` and the `runs` of a configuration."""
    return Loader(typed, presets, source).own_runs()


def _captioner(*layers: Layer) -> str:
    return str(merge("captioner", (layer.get("captioner") for layer in layers)).get("backend"))


def _run(layers: Sequence[Layer]) -> dict[str, Any]:
    run = {section: merge(section, (layer.get(section) for layer in layers)) for section in SECTIONS}
    if run["appearance"].get("backend") == run["motion"].get("backend") == "mart":  # one folder holds both
        for key in "source", "durations":
            run["motion"].setdefault(key, run["appearance"].get(key))
    return run


def _unread(section: str, run: Run) -> list[str]:
    """A key that the chosen back end would pass over is a mistake."""
    settings, spec = getattr(run, section), SPECS.get(run.captioner.backend)
    if settings.backend not in BACKENDS[section]:
        return [f"{section}.backend: {unknown(settings.backend, BACKENDS[section])}"]
    typed = settings.model_dump(exclude_defaults=True)
    if (
        section == "backbone" and spec and "dense_frames" in spec.inputs(run)
    ):  # their size, whatever reads them
        typed.pop("size", None)
    return [
        f"{section}.{key}: the back end {settings.backend} does not read it. Remove it, "
        f"or set `{section}.backend` to {' or '.join(readers(section, key))}."
        for key in sorted(typed.keys() & foreign_keys(section, settings.backend))
    ]


def expand(typed: str) -> Path:
    """A path from the configuration, with `~` and variables filled in unless it exists as typed."""
    if os.path.lexists(typed):
        return Path(typed)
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


def _explain(detail: Any, runs: Mapping[str, Sequence[Layer]], at: str) -> str:
    """Word a validation error, at the key where the user typed the value."""
    place = [str(part) for part in detail["loc"] if part not in ("files", "splits", "[key]")]
    if place[0] == "dataset" and at == "datasets":
        place = [at, *runs, *place]
    if place[0] == "runs":
        place[0] = at
        if len(place) == 4 and not any(place[3] in (own.get(place[2]) or {}) for own in runs[place[1]]):
            place = place[2:]
    return explain(detail, place)
