"""What a command that runs models shows while it works."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def showing_progress() -> Iterator[None]:
    """And warnings, but no library's chatter. Import the models inside."""
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    handler, package = logging.StreamHandler(), logging.getLogger("kgcap")
    handler.addFilter(lambda record: record.levelno > logging.INFO or record.name == "kgcap.utils.progress")
    package.addHandler(handler)
    package.setLevel(logging.INFO)
    try:
        yield
    finally:
        package.removeHandler(handler)
