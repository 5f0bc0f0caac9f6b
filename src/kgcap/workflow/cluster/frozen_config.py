"""The configuration that a cluster job reads, which may start days after it was planned."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kgcap.store.files import replacing
from kgcap.utils.digests import digest


def freeze(typed: Mapping[str, Any], folder: Path) -> Path:
    """A copy that no edit reaches."""
    text = json.dumps(_text_keys(typed), default=str)
    path = folder / f"{digest(text)}.json"
    with replacing(path) as partial:
        partial.write_text(text)
    return path


def _text_keys(value: Any) -> Any:
    """YAML reads a run's name such as 2026-01-31 as a date."""
    return {str(key): _text_keys(own) for key, own in value.items()} if isinstance(value, Mapping) else value
