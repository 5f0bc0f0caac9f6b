"""The settings that have an effect on a run, and where those of several runs differ."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from kgcap.config.backends import BACKENDS
from kgcap.config.captioners import SPECS
from kgcap.config.merging import foreign_keys
from kgcap.config.schema import SECTION_OF, SECTIONS
from kgcap.workflow.planning.study import PlannedRun
from kgcap.workflow.preflight.inventory import SPLITTING

Flat = dict[str, Any]  # by `section.key`

USUAL = 2 / 3  # the share of runs that must have a value for it to go without saying
OF_A_CAPTIONER = ("training.", "tokens.")  # each has its own defaults for these


def settings_of(run: PlannedRun) -> Flat:
    """Without the sections that its captioner does not read, and the keys of other back ends."""
    steps, spec = run.steps.values(), SPECS[run.settings.captioner.backend]
    read = {*(step.section for step in steps), *spec.switches, "decoding"}
    read |= {SECTION_OF.get(name, name) for name in spec.inputs(run.settings)}  # with the back end `none` too
    sections = {name: own for step in steps for name, own in step.given.items() if name in SECTIONS}
    sections |= {"use": {"memory": "memory" in run.steps}} | run.steps["model"].settings
    sections |= run.settings.model_dump(include=read & SECTIONS.keys())
    dataset = run.dataset.model_dump(include={"name", "annotations", *SPLITTING})
    return flatten({"dataset": dataset, **sections})


def flatten(sections: Mapping[str, Mapping[str, Any]]) -> Flat:
    return {
        f"{section}.{key}": to_jsonable_python(value)
        for section, own in sections.items()
        for foreign in [
            foreign_keys(section, own["backend"]) if section in BACKENDS and "backend" in own else ()
        ]
        for key, value in own.items()
        if key not in foreign
    }


def differing(first: Flat, second: Flat) -> list[str]:
    """Of the keys that both have. Another back end stands for its section."""
    keys = [key for key in first if key in second and first[key] != second[key]]
    if "captioner.backend" in keys:
        keys = [key for key in keys if not key.startswith(OF_A_CAPTIONER)]
    return _without_details(keys)


def distinguishing(runs: Sequence[Flat]) -> list[list[str]]:
    """For each run, its captioner and the settings in which it is not like most of the others."""

    def unusual(own: Flat) -> Iterator[str]:
        alike = [other for other in runs if other["captioner.backend"] == own["captioner.backend"]]
        for key, value in own.items():
            peers = alike if key.startswith(OF_A_CAPTIONER) else runs
            if key != "captioner.backend" and any(other.get(key, value) != value for other in peers):
                counts = Counter(spell(other[key]) for other in peers if key in other)
                if counts[spell(value)] / counts.total() < USUAL:
                    yield key

    return [
        [own["captioner.backend"], *(f"{key} {spell(own[key])}" for key in _without_details([*unusual(own)]))]
        for own in runs
    ]


def spell(value: Any) -> str:
    """As in a configuration."""
    if value in (None, ""):
        return "unset"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _without_details(keys: Sequence[str]) -> list[str]:
    return [
        key for key in keys if (backend := f"{key.partition('.')[0]}.backend") not in keys or key == backend
    ]
