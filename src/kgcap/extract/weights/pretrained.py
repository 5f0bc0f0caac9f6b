"""What every pretrained model shares: its files, and how a failure to load it is told."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kgcap.config.checkpoints import Checkpoint
from kgcap.errors import KgcapError, explain_system_error
from kgcap.extract.weights.hub import hub_files
from kgcap.utils.device import device_name

log = logging.getLogger(__name__)


@contextmanager
def loading(model: str, key: str) -> Iterator[None]:
    log.info("loading %s on %s", model, device_name())
    with naming(model, key):
        yield


@contextmanager
def naming(model: str, key: str) -> Iterator[None]:
    """Name the model and its configuration key, whatever a hub client or model library raises."""
    try:
        yield
    except KgcapError:
        raise
    except Exception as error:
        raise KgcapError(
            explain_system_error(error)
            or f"Cannot load the model {model!r}: {error}\nCheck `{key}` in the configuration. "
            "A model's first use downloads it from huggingface.co."
        ) from error


@contextmanager
def loading_weights(path: str | Path, key: str, expected: str) -> Iterator[None]:
    """As `loading`, for a local file. `expected` says what it should hold."""
    log.info("loading %s on %s", path, device_name())
    try:
        yield
    except Exception as error:
        raise KgcapError(
            f"Cannot load {path}: {str(error)[:600] or type(error).__name__}\nIt is cut short, or is not "
            f"{expected}. Download it again, or correct `{key}` in the configuration."
        ) from error


def model_folder(name: str, fetch: Callable[[str], list[Path]]) -> Path:
    """Of a hub model, or the user's own. Given a name instead, libraries ask the hub again for each file."""
    return Path(name) if Path(name).is_dir() else min((file.parent for file in fetch(name)), key=str)


def whole_model(architecture: Any, folder: str, **options: Any) -> Any:
    """A transformers model, which the library would leave partly random if weights were missing."""
    model, report = architecture.from_pretrained(
        folder, use_safetensors=True, output_loading_info=True, **options
    )
    if missing := report["missing_keys"]:
        raise ValueError(f"it lacks {len(missing)} of the weights of a {architecture.__name__}")
    return model


def model_files(checkpoint: Checkpoint, key: str) -> list[Path]:
    """Download a hub model's files, among which must be its weights as safetensors."""
    with naming(checkpoint.repository, key):
        files = hub_files(checkpoint.repository, checkpoint.patterns)
        if not any(file.suffix == ".safetensors" for file in files):
            raise ValueError("its repository has no weights in the safetensors format")
    return files
