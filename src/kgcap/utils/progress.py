"""Progress as log lines, which stay readable in a cluster log and when jobs share a terminal."""

import logging
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
SECONDS_BETWEEN_LINES = 15
ONE_DISPLAY = "KGCAP_ONE_DISPLAY"  # a variable: `kgcap run` draws the progress, so jobs show only warnings
WIPE = "\r\x1b[K"  # the terminal's line

log = logging.getLogger(__name__)


def progress(items: Iterable[Item], unit: str, total: int | None = None) -> Iterator[Item]:
    total = len(items) if isinstance(items, Sized) else total
    began = shown = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        now = time.monotonic()
        if now - shown >= SECONDS_BETWEEN_LINES:
            log.info(tqdm.format_meter(done, total, now - began, ncols=0, unit=f" {unit}"))
            shown = now
