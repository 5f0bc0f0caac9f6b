"""How a job's code stands to the releases: as released, edited by the user, or corrected by a release.

`stages.yaml` has the digest of each file of the stages' code as released. Whatever those are, that code gives
the results of every earlier release, but for the `corrections` that it lists. `make digests` runs this.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from kgcap.config.backends import BACKENDS
from kgcap.utils.digests import digest
from kgcap.utils.home import HOME
from kgcap.workflow.reruns.code import code_digests, module_path

TABLE = Path(__file__).with_name("stages.yaml")
SCRIPTS = HOME / "workflow/scripts"
DOWNLOADS = ("download_file", "fetch_model")  # their code cannot change what is downloaded
FINDING = "finding"  # the correction that gives jobs more videos


class Correction(NamedTuple):
    stages: list[str]  # scripts, or back ends as `section.name`
    what: str
    ask: bool = True  # false for what takes seconds to redo, such as a score or a table
    optional: bool = False  # true if the earlier results were not wrong, so they stay unless the user asks
    affects: str = ""  # a function, as `module:name`, that lists the affected videos of a job. Else all are

    @property
    def usual(self) -> str:
        return "keep" if self.optional else "redo"


class Code(NamedTuple):
    stages: tuple[str, ...]  # the script, then each back end as `section.name`
    edits: dict[str, str]  # the digest of each file behind them that is not as released
    corrections: list[str]

    @property
    def first_digests(self) -> list[str]:
        """Those that 0.1.0 gave this job, if it had one like it."""
        return _read("first_release.yaml").get(" ".join(self.stages), [])

    @property
    def name(self) -> str:
        """For a job's unfinished work, which continues under any code of the same name."""
        if self.first_digests and not (self.edits or self.corrections):
            return self.first_digests[0]
        return digest([self.edits, self.corrections])


def code_of(stages: tuple[str, ...]) -> Code:
    """As the files are at this moment."""
    edits = unreleased(digests_of(stages))
    made = [name for name, correction in corrections().items() if {*correction.stages} & {*stages}]
    return Code(stages, edits, made)


def unreleased(digests: dict[str, str]) -> dict[str, str]:
    return {file: own for file, own in digests.items() if own != _read(TABLE.name)["digests"].get(file)}


def corrections() -> dict[str, Correction]:
    return {name: Correction(**entry) for name, entry in _read(TABLE.name)["corrections"].items()}


def digests_of(stages: Iterable[str]) -> dict[str, str]:
    digests: dict[str, str] = {}
    for stage in stages:
        section, _, name = stage.partition(".")
        if name:
            digests |= code_digests(module_path(module := BACKENDS[section][name].module), module)
        else:
            digests |= code_digests(SCRIPTS / f"{stage}.py", stage)
    return dict(sorted(digests.items()))


def all_stages() -> list[str]:
    scripts = [path.stem for path in SCRIPTS.glob("*.py") if path.stem not in DOWNLOADS]
    backends = [f"{kind}.{name}" for kind, own in BACKENDS.items() for name in own if own[name].module]
    return [*sorted(scripts), *sorted(backends)]


class RuleCode:
    """A rule's parameter `code`. A rule that has it is rerun by kgcap's records, and not by Snakemake's."""

    def __init__(
        self,
        script: str,
        backends: Callable[[Any], Iterable[str]],
        defaults: Callable[[Any], Mapping[str, Any]],
    ) -> None:
        """`defaults` gives the settings that a job leaves to the schema's code, and that no key holds."""
        self._script, self._backends, self._planned = script, backends, cache(code_of)
        self.defaults = defaults

    def planned(self, job: Any) -> Code:
        return self._planned((self._script, *self._backends(job)))

    def __call__(self, job: Any, output: Any) -> str:
        """`output` keeps it out of Snakemake's records, so that only those of 0.1.0 hold such a digest."""
        return self.planned(job).name


@cache
def _read(name: str) -> dict[str, Any]:
    return yaml.safe_load(TABLE.with_name(name).read_bytes())


def accept_digests() -> None:
    """Declare that the code, as it is now, gives the released results."""
    for file in unreleased(digests := digests_of(all_stages())):
        print(f"accepted: {file}")
    head = TABLE.read_text("utf-8").partition("\ndigests:")[0]
    TABLE.write_text(f"{head}\n{yaml.dump({'digests': digests}, sort_keys=False)}", "utf-8")


if __name__ == "__main__":
    accept_digests()
