"""Laying one section's settings over each other: the preset's, the file's and a run's."""

from collections.abc import Iterable, Mapping
from typing import Any

from kgcap.config.backend import Backend
from kgcap.config.backends import BACKENDS

# These name one back end's model or data, so they never carry over to another back end.
_OWN_KEYS = {"model", "weights", "config", "labels", "source", "durations", "step"}


def merge(section: str, layers: Iterable[Mapping[str, Any] | None]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for layer in filter(None, layers):
        if section in BACKENDS and layer.get("backend", merged.get("backend")) != merged.get("backend"):
            dropped = _OWN_KEYS | foreign_keys(section, layer["backend"])
            merged = {key: value for key, value in merged.items() if key not in dropped}
        merged |= layer
    if (backend := _backend(section, merged.get("backend"))) and backend.model:
        merged["model"] = merged.get("model") or backend.model
    return merged


def readers(section: str, key: str) -> list[str]:
    """The back ends that declare a key. If none does, it is common to all."""
    return [name for name, backend in BACKENDS[section].items() if key in (*backend.options, *backend.files)]


def foreign_keys(section: str, name: Any) -> set[str]:
    """The keys of a section that only other back ends read."""
    keys = {key for backend in BACKENDS[section].values() for key in (*backend.options, *backend.files)}
    return {key for key in keys | _OWN_KEYS if name not in readers(section, key)}


def _backend(section: str, name: Any) -> Backend | None:
    return BACKENDS.get(section, {}).get(name) if isinstance(name, str) else None
