"""A step: a stage with its settings, and the steps whose results it reads.

A step's key is a digest of its settings and of those before it. It names the step's files, so results of
different settings sit side by side and runs share every step that they have in common. `kgcap.config.keys`
says which settings count.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from kgcap.config.backend import Backend
from kgcap.config.backends import BACKENDS
from kgcap.config.captioners import NEW_INPUTS, NEW_STAGES
from kgcap.config.keys import keyed, keyed_sections, left_out
from kgcap.config.schema import SECTION_OF, SECTIONS
from kgcap.utils.digests import digest

PATH_KEYS = ("weights", "config", "labels", "durations", "source")
SHARDED = ("frames", "dense_frames", "appearance", "motion", "regions", "transcripts", "masked", *NEW_INPUTS)


@dataclass(frozen=True)
class Step:
    stage: str
    settings: dict[str, Any]
    needs: Mapping[str, "Step"] = field(default_factory=dict)
    given: Mapping[str, Any] = field(default_factory=dict)  # what it reads from outside its section
    label: str = ""
    others: tuple[str, ...] = ()  # the back ends that it runs besides its own, as `section.name`

    @cached_property
    def key(self) -> str:
        label = self.label or self.settings.get("model") or self.settings["backend"]
        readable = re.sub(r"[^A-Za-z0-9.]+", "-", label.rpartition("/")[2]).strip("-.")[:40]
        content = [_tidy(self.keyed), _tidy(keyed_sections(self.given))]
        return f"{readable}-{digest([*content, [step.key for step in self.needs.values()]])[:8]}"

    @property
    def keyed(self) -> dict[str, Any]:
        """The settings that count."""
        return (
            keyed(self.section, self.settings) if self.section in SECTIONS else keyed_sections(self.settings)
        )

    @property
    def stated(self) -> dict[str, Any]:
        """Those that a model made from it records."""
        return self.settings if self.stage in NEW_STAGES else self.keyed

    @property
    def defaults(self) -> dict[str, Any]:
        """The settings that do not."""
        own = {self.section: self.settings} if self.section in SECTIONS else self.settings
        return left_out({**own, **self.given})

    @property
    def section(self) -> str:
        return SECTION_OF.get(self.stage, self.stage)

    @property
    def backend(self) -> Backend:
        name = self.settings.get("backend")
        return BACKENDS[self.section][name] if name else Backend("")

    @property
    def backends(self) -> tuple[str, ...]:
        """All whose code it runs."""
        own = [f"{self.section}.{self.settings['backend']}"] if self.backend.module else []
        return (*own, *self.others)

    @property
    def is_origin(self) -> bool:
        """Whether it reads the user's videos or imports."""
        return self.stage in SHARDED and not self.needs

    @property
    def origin(self) -> "Step":
        """For a sharded step, the one before it that reads the user's videos or imports."""
        return next(iter(self.needs.values())).origin if self.needs else self


def _tidy(settings: Mapping[str, Any]) -> dict[str, Any]:
    """With one spelling of each path, so that `./a` and `a` name the same results."""
    paths = {
        key: [*map(os.path.normpath, typed)] if isinstance(typed, list) else os.path.normpath(typed)
        for key in PATH_KEYS
        if (typed := settings.get(key))
    }
    sections = {name: _tidy(value) for name, value in settings.items() if isinstance(value, dict)}
    return {**settings, **paths, **sections}


def upstream(step: Step) -> list[Step]:
    """The step and all that it reads, directly or not."""
    return [*(earlier for need in step.needs.values() for earlier in upstream(need)), step]
