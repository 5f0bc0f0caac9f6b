"""Configuration files, read as Snakemake reads them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from kgcap.errors import KgcapError


def read_config_files(paths: Sequence[Path]) -> dict[str, Any]:
    """Later files are laid over earlier ones."""
    typed: dict[str, Any] = {}
    for path in paths:
        if not path.exists():
            raise KgcapError(
                f"{path.absolute()} does not exist. Go to the folder that `kgcap init` made, "
                "or name a configuration with --configfile."
            )
        try:
            _refuse_repeated_keys(path)
            content = yaml.safe_load(path.read_bytes())
        except (OSError, yaml.YAMLError, RecursionError) as error:
            raise KgcapError(
                f"Cannot read {path}: {error}\nCorrect it, or name another with --configfile."
            ) from error
        if not isinstance(content, Mapping):
            raise KgcapError(f"{path} holds no `key: value` lines. Start from a copy of kgcap's config.yaml.")
        typed = overlay(typed, content)
    return typed


def _refuse_repeated_keys(path: Path) -> None:
    """YAML keeps the last of two equal keys, which would drop a whole section without a word."""
    waiting, visited = [yaml.compose(path.read_bytes(), yaml.SafeLoader)], set()
    while waiting:
        node = waiting.pop()
        if isinstance(node, yaml.MappingNode) and node not in visited:
            visited.add(node)
            lines: dict[str, int] = {}
            for key, value in node.value:
                name, line = str(key.value), key.start_mark.line + 1
                if name in lines:
                    raise KgcapError(
                        f"{path}: {name}: given twice, on lines {lines[name]} and {line}. Join the two."
                    )
                lines[name] = line
                waiting.append(value)


def overlay(under: Any, over: Any) -> Any:
    if not (isinstance(under, Mapping) and isinstance(over, Mapping)):
        return over
    return {**under, **{key: overlay(under.get(key), value) for key, value in over.items()}}
