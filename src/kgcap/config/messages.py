"""The wording of mistakes in a configuration."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel

from kgcap.config.schema import SECTIONS, Dataset
from kgcap.errors import KgcapError


def misspelt(typed: Any, known: Mapping[str, type[BaseModel] | None], prefix: str) -> list[str]:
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
            problems.append(f"{prefix}{key}: {unknown(str(key), known)}{hint}")
        elif section := known[key]:
            problems += misspelt(value, dict.fromkeys(section.model_fields), f"{prefix}{key}.")
    return problems


def unknown(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name.lower(), known, n=1)
    return f"unknown. Did you mean `{close[0]}`?" if close else f"unknown. Choose from {', '.join(known)}."


def explain(detail: Any, place: Iterable[Any]) -> str:
    """One of pydantic's errors, as a line about the key at `place`."""
    given = "" if isinstance(detail["input"], Mapping | None) else f" (got {detail['input']!r})"
    return f"{'.'.join(map(str, place))}: {detail['msg'].removeprefix('Value error, ')}{given}"


def invalid(source: str, problems: Iterable[str]) -> KgcapError:
    lines = "".join(f"\n  {problem}" for problem in dict.fromkeys(problems))
    return KgcapError(f"The configuration in {source} is not valid:{lines}")
