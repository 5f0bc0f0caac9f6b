"""Configuration files, read as Snakemake reads them."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from kgcap.errors import KgcapError

MOST_GROWTH = 500_000  # characters that aliases may add to a file
VALUE_SIZE = 10  # what each value counts, besides its text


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
            content = _load(path)
        except UnicodeDecodeError as error:
            raise KgcapError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
        except RecursionError as error:
            raise KgcapError(
                f"Cannot read {path}: it is too deep, or an alias (*name) lies inside itself. Flatten it."
            ) from error
        except (OSError, yaml.YAMLError) as error:
            raise KgcapError(
                f"Cannot read {path}: {error}\nCorrect it, or name another with --configfile."
            ) from error
        if not isinstance(content, Mapping):
            raise KgcapError(f"{path} holds no `key: value` lines. Start from a copy of kgcap's config.yaml.")
        typed = overlay(typed, content)
    return typed


def _load(path: Path) -> Any:
    text = path.read_text("utf-8-sig")
    loader = yaml.SafeLoader(text)
    loader.name = str(path)
    if (root := loader.get_single_node()) is None:
        return None

    @cache
    def size(node: yaml.Node) -> int:
        """In characters, once every alias is written out. An alias inside itself ends in RecursionError."""
        if isinstance(node, yaml.ScalarNode):
            _value(path, loader, node)
            return len(node.value) + VALUE_SIZE
        if isinstance(node, yaml.SequenceNode):
            return sum(map(size, node.value)) + VALUE_SIZE
        total = sum(size(key) + size(value) for key, value in node.value)
        _refuse_repeated_keys(path, loader, node)
        return total + VALUE_SIZE

    if size(root) > MOST_GROWTH + VALUE_SIZE * len(text):
        raise KgcapError(
            f"{path}: its aliases (*name) expand to over {MOST_GROWTH:,} characters. "
            "Use fewer aliases inside one another."
        )
    return loader.construct_document(root)


def _value(path: Path, loader: yaml.SafeLoader, node: yaml.Node) -> Any:
    if node.tag.endswith((":merge", ":value")):  # which only a mapping can make
        return node.value
    try:
        return loader.construct_object(node)
    except (ValueError, KeyError, AttributeError) as error:
        kind = node.tag.rpartition(":")[2].replace("timestamp", "date").replace("int", "number")
        raise KgcapError(
            f"{path}, line {node.start_mark.line + 1}: YAML takes {node.value:.80} for a {kind}, "
            "and it is not a valid one. Put it in quotes."
        ) from error


def _refuse_repeated_keys(path: Path, loader: yaml.SafeLoader, node: yaml.Node) -> None:
    """YAML keeps the last of two equal keys, which would drop a whole section without a word."""
    firsts: dict[object, yaml.Node] = {}
    for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
        for name in key.value, _value(path, loader, key):
            if (first := firsts.setdefault(name, key)) is not key:
                lines = f"on lines {first.start_mark.line + 1} and {key.start_mark.line + 1}"
                raise KgcapError(
                    f"{path}: {key.value}: given twice, {lines}. Join the two."
                    if first.value == key.value
                    else f"{path}: YAML reads {first.value} and {key.value}, {lines}, as one. Use quotes."
                )


def overlay(under: Any, over: Any) -> Any:
    if not (isinstance(under, Mapping) and isinstance(over, Mapping)):
        return over
    return {**under, **{key: overlay(under.get(key), value) for key, value in over.items()}}
