"""The manual's page of settings and back ends, written from the schema. `make reference` runs this."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, Literal, NamedTuple, get_args, get_origin

from pydantic.fields import FieldInfo

from kgcap.config.backend import Backend
from kgcap.config.backends import BACKENDS
from kgcap.config.captioners import SPECS
from kgcap.config.experiments import Example, Experiment, Options, Report, Row, Sweep
from kgcap.config.loader import load_config
from kgcap.config.schema import FORMATS, SECTIONS, Config, Dataset
from kgcap.utils.home import HOME, RESOURCES

PAGE = HOME / "docs/settings.md"
INTRODUCTION = """\
# Settings and back ends

<!-- `make reference` writes this page from src/kgcap/config/. Edit the descriptions there. -->

The first default is that of `preset: light`. Any others apply under the preset, captioner or dataset format
named before them, and the last that fits wins. [The reference](reference.md#configuration) explains
how settings combine, and the keys `runs` and `captioners`. [Reproducing the papers](papers.md) explains
`datasets` and `experiments`.
"""
ABOUT_BACKENDS = """\
You must supply the keys in bold, and a key that only another back end reads is an error. The licence is that
of the default weights, where it is known. [Models](models.md#back-ends) says which back ends have been run
with their published weights.
"""

Fields = Mapping[str, FieldInfo]


class Case(NamedTuple):
    """The three choices on which a default can depend."""

    preset: str = "light"
    captioner: str = "textkg"
    format: str = "table"

    def changes(self) -> dict[str, str]:
        return {name: own for name, own in self._asdict().items() if own != self._field_defaults[name]}

    def ignores(self, key: str) -> bool:
        """TextKG ignores nothing, since its concept parsers read CAT's section."""
        section = key.partition(".")[0]
        if section == "training":
            return not SPECS[self.captioner].trains
        return section in SPECS and self.captioner not in (section, "textkg")


def prefixed(prefix: str, fields: Fields, without: Iterable[str] = ()) -> dict[str, FieldInfo]:
    return {f"{prefix}{name}": field for name, field in fields.items() if name not in without}


GENERAL = {
    **prefixed("", Config.model_fields, without=("dataset", "runs")),
    **prefixed("", Options.model_fields, without=("report",)),
    **prefixed("report.", Report.model_fields),
}
# In the order in which the data meets them. A captioner's own sections follow.
_STAGES = "split frames appearance motion regions speech masking specific_graph general_graph retrieval words"
_SHARED = "concepts parser backbone captioner use tokens training decoding"
_SECTIONS = (
    {"dataset": Dataset} | {name: SECTIONS[name] for name in f"{_STAGES} {_SHARED}".split()} | SECTIONS
)
BY_SECTION = {name: prefixed(f"{name}.", section.model_fields) for name, section in _SECTIONS.items()}
EXPERIMENT = {
    **prefixed("", Experiment.model_fields, without=("sweep", "examples")),
    **prefixed("rows.*.", Row.model_fields),
    **prefixed("sweep.", Sweep.model_fields),
    **prefixed("examples.*.", Example.model_fields),
}


def defaults(case: Case) -> dict[str, Any]:
    """By `section.key`, as the loader fills them in."""
    typed = {
        "preset": case.preset,
        "captioner": {"backend": case.captioner},
        "dataset": {"name": "any", "format": case.format, "annotations": "any"},
    }
    config = load_config(typed, RESOURCES / "presets", "the defaults")
    (run,) = config.runs.values()
    sections = {"dataset": config.dataset.model_dump(), **run.model_dump()}
    return {f"{name}.{key}": value for name, own in sections.items() for key, value in own.items()}


def default_cell(key: str, by_case: Mapping[Case, Mapping[str, Any]]) -> str:
    """The usual default, then each case for which the last entry that fits would be wrong."""
    formats: dict[tuple[str, str], list[str]] = {}
    listed = [Case()]
    for case, values in sorted(by_case.items(), key=lambda item: len(item[0].changes())):
        changes = case.changes()
        fitting = [other for other in listed if other.changes().items() <= changes.items()]
        if by_case[fitting[-1]][key] != values[key] and not case.ignores(key):
            listed.append(case)
            format = changes.pop("format", "")
            formats.setdefault((" ".join(changes.values()), shown(values[key])), []).append(format)
    others = [f"{when} {'/'.join(own)}".strip() + f": {value}" for (when, value), own in formats.items()]
    return "; ".join([shown(by_case[Case()][key]), *others])


def shown(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{value:g}"
    if isinstance(value, list | tuple) and value:
        return ", ".join(map(shown, value))
    return f"`{value}`" if value else "unset"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in (headings, *rows)]
    return "".join([lines[0], f"{'|---' * len(headings)}|\n", *lines[1:]])


def settings_table(fields: Fields, cells: Mapping[str, str]) -> str:
    """`cells` has the defaults that are not simply the schema's."""
    rows = []
    for key, field in fields.items():
        meaning = (field.description or "").split()
        if get_origin(field.annotation) is Literal:
            meaning.append(f"One of {shown(get_args(field.annotation))}.")
        default = cells.get(key) or ("required" if field.is_required() else shown(field.default))
        rows.append((f"`{key}`", default, " ".join(meaning)))
    return table(("Key", "Default", "Meaning"), rows)


def backend_row(section: str, name: str, backend: Backend) -> tuple[str, ...]:
    keys = [key for key in (*backend.files, *backend.options) if key in SECTIONS[section].model_fields]
    brought = [key for key, file in backend.files.items() if not (file.url or file.bundled)]
    downloads = [f"[{file.what}]({file.url})" for file in backend.files.values() if file.url]
    model = f"`{backend.model}`" + (f" at {backend.revision[:7]}" if backend.revision else "")
    return (
        section,
        f"`{name}`" + (f" (extra `{backend.extra.name}`)" if backend.extra else ""),
        ", ".join([model, *downloads] if backend.model else downloads),
        backend.licence,
        ", ".join(f"**{key}**" if key in brought else key for key in keys),
    )


def parts() -> Iterator[str]:
    presets = sorted(path.stem for path in RESOURCES.glob("presets/*.yaml"))
    by_case = {Case(*case): defaults(Case(*case)) for case in product(presets, SPECS, FORMATS)}
    chosen = ("dataset.name", "dataset.format", "dataset.annotations", "captioner.backend")
    cells = {key: default_cell(key, by_case) for key in by_case[Case()] if key not in chosen}

    yield INTRODUCTION
    yield "## General\n"
    yield settings_table(GENERAL, {"preset": shown(Case().preset)})
    for name, fields in BY_SECTION.items():
        yield f"## `{name}`\n"
        yield settings_table(fields, cells)
    yield "## Keys of an experiment\n"
    yield settings_table(EXPERIMENT, {})
    yield "## Back ends\n"
    yield ABOUT_BACKENDS
    yield table(
        ("Section", "Back end", "Default model or download", "Licence", "Its own keys"),
        (
            backend_row(section, name, backend)
            for section in BY_SECTION
            for name, backend in BACKENDS.get(section, {}).items()
        ),
    )


def page() -> str:
    return "\n".join(parts())


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
