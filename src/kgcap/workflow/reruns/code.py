"""Fingerprints of a stage's code: a script or a back end, with every kgcap module that it can reach.

Modules are parsed, never imported. Comments, docstrings, layout, file times and Python's version do not
count.
"""

import ast
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from kgcap.config.captioners import CAPTIONERS
from kgcap.renamed import RENAMED
from kgcap.utils.digests import digest, file_digest, file_stamp

SOURCE = Path(__file__).parents[3]
CACHE = Path(".snakemake/parsed_code.txt")  # by content. It saves time only
_OWN_CODE = file_digest(Path(__file__))

# These cannot change a result. Settings and the chosen back end count by value instead, and a project keeps
# the revision of each model.
IGNORED = frozenset(
    f"kgcap.{package}{name}"
    for package, names in {
        "": "errors",
        "config.": "backend backends captioners checkpoints keys pins published schema sections spec",
        "extract.weights.": "hub hub_cache revisions transfer",
        "store.": "records",
        "training.": "worker",
        "utils.": "gpu memory progress startup stopping telemetry",
        "workflow.": "jobs",
    }.items()
    for name in names.split()
)
# Any code in a captioner's package may call on its spec, if only through a method of its settings.
SPECS = {package: f"{package}.spec" for package in CAPTIONERS.values()}


def module_path(name: str) -> Path:
    return SOURCE.joinpath(*name.split(".")).with_suffix(".py")


def code_digests(path: Path, name: str) -> dict[str, str]:
    """Of this file, under `name`, and of each module that it reaches."""
    files = {name: path, **reachable([name, *_parse(path)[1]])}
    return {module: _parse(file)[0] for module, file in files.items()}


def page_digest() -> str:
    """Of the report's templates, style and scripts."""
    files = sorted(SOURCE.glob("kgcap/evaluation/report/*.*"))
    return digest([file_digest(path) for path in files if path.suffix in (".html", ".css", ".js")])


def reachable(names: Iterable[str]) -> dict[str, Path]:
    """The kgcap modules among `names`, and those that they import at any depth, inside functions too."""
    found: dict[str, Path] = {}
    waiting, seen = list(names), set(IGNORED)
    while waiting:
        name = RENAMED.get(name := waiting.pop(), name)
        if name.startswith("kgcap.") and name not in seen and (path := module_path(name)).is_file():
            found[name] = path
            waiting += _parse(path)[1]
            waiting += [spec for package, spec in SPECS.items() if name.startswith(f"{package}.")]
        seen.add(name)
    return found


def _parse(path: Path) -> tuple[str, tuple[str, ...]]:
    """A digest of a file's code, and every dotted name in it that may be an imported module."""
    return _parse_once(path, file_stamp(path))


@cache
def _parse_once(path: Path, stamp: str) -> tuple[str, tuple[str, ...]]:
    source = path.read_bytes()
    key = digest([_OWN_CODE, os.path.relpath(path, SOURCE), _is_spec(path), source.hex()])
    if key not in (known := _known()):
        known[key] = _analyse(path, source)
        with suppress(OSError), CACHE.open("a") as file:
            file.write(f"\n{json.dumps([key, *known[key]])}")
    return known[key]


@cache
def _known() -> dict[str, tuple[str, tuple[str, ...]]]:
    known = {}
    with suppress(OSError):
        for line in CACHE.read_bytes().splitlines():
            with suppress(ValueError, TypeError):  # cut short by a kill
                key, own, imports = json.loads(line)
                known[key] = own, tuple(imports)
    return known


def _analyse(path: Path, source: bytes) -> tuple[str, tuple[str, ...]]:
    imports: list[str] = []

    def plain(node: Any) -> Any:
        """Without the empty parts, which are what differs between versions of Python."""
        if isinstance(node, list):
            return [plain(part) for part in node]
        if not isinstance(node, ast.AST):
            return repr(node)
        if isinstance(node, ast.Import):
            imports.extend(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = path.parents[node.level - 1].relative_to(SOURCE).parts if node.level else ()
            module = ".".join(filter(None, [*package, node.module]))
            imports.extend([module, *(f"{module}.{alias.name}" for alias in node.names)])
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
        elif isinstance(node, ast.JoinedStr):
            node.values = [part for part in node.values if getattr(part, "value", None) != ""]
        fields = {name: plain(part) for name, part in ast.iter_fields(node) if part not in (None, [])}
        return [type(node).__name__, fields]

    tree = ast.parse(source, path)
    if _is_spec(path):
        _drop_declarations(tree)
    return digest(plain(tree)), tuple(imports)


def _is_spec(path: Path) -> bool:
    return path in map(module_path, SPECS.values())


def _drop_declarations(spec: ast.Module) -> None:
    """A spec's settings and inputs count by value, so only its other code is left."""

    def declares(node: ast.stmt) -> bool:
        if isinstance(node, ast.Assign):
            return ast.unparse(node.targets[0]) == "SPEC"
        return isinstance(node, ast.FunctionDef) and node.name in ("inputs", "check")

    spec.body = [node for node in spec.body if not declares(node)]
    for section in spec.body:
        if isinstance(section, ast.ClassDef) and section.bases:
            section.body = [node for node in section.body if not isinstance(node, ast.AnnAssign | ast.Expr)]
