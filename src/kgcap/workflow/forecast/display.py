"""A run's progress: one line that a terminal redraws, or else the time left after each job."""

import logging
import os
import shutil
import sys
import threading
import time
from collections import Counter
from typing import Any

from kgcap.utils.progress import ONE_DISPLAY, WIPE
from kgcap.workflow.forecast.outlook import Outlook, Time

BAR = 20
COUNTS_APART = 50  # in the time that a count takes, which grows with the jobs


class Display(logging.Filter):
    """A filter of Snakemake's messages, which tell it how many jobs are done."""

    def __init__(self) -> None:
        super().__init__()
        self.outlook: Outlook | None = None
        self._is_live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._steps, self._left, self._began = "", Time(0, False, False), time.monotonic()
        self._counting = 0.0
        self._counted, self._over = self._began, threading.Event()

    def open(self, outlook: Outlook) -> None:
        self.outlook, self._began = outlook, time.monotonic()
        self._count()
        self._counting = 0.0  # the first count also reads the annotations and makes the trial
        if self._is_live:
            os.environ[ONE_DISPLAY] = "1"
            threading.Thread(target=self._redraw, daemon=True).start()

    def close(self) -> None:
        self._over.set()
        if os.environ.pop(ONE_DISPLAY, None):
            sys.stderr.write(WIPE)

    def filter(self, record: Any) -> bool:
        if not self.outlook or self._over.is_set():
            return True
        if str(getattr(record, "event", "")) == "progress":
            self._steps = f"{record.done} of {record.total} jobs done, "
            if time.monotonic() > self._counted + COUNTS_APART * self._counting:
                self._count()
            if not self._is_live and record.done < record.total:
                print(f"{self._steps}{self._left} left", file=sys.stderr, flush=True)
            return False
        sys.stderr.write(WIPE * self._is_live)
        return True

    def _count(self) -> None:
        """In Snakemake's own thread, since that changes the jobs."""
        assert self.outlook
        self._counted, self._left = time.monotonic(), self.outlook.left()
        self._counting = time.monotonic() - self._counted

    def _redraw(self) -> None:
        assert self.outlook
        while not self._over.wait(0.5):
            now = time.monotonic()
            left = max(self._left.seconds - (now - self._counted), 0)
            filled = min(int(BAR * (now - self._began) / (now - self._began + left)), BAR - 1)
            bar = f"[{'#' * filled:{BAR}}] " * (self._left.is_known and not self._left.is_serial)
            running = Counter(self.outlook.running())
            names = ", ".join(name + f" x{count}" * (count > 1) for name, count in running.items())
            remaining = f"{self._left._replace(seconds=left)} left"
            remaining = "longer than expected" if self._left.is_known and not left else remaining
            line = f"{bar}{self._steps}{remaining}: {names}"
            sys.stderr.write(WIPE + line[: shutil.get_terminal_size().columns - 1])
            sys.stderr.flush()


def open_display(logger: logging.Logger, outlook: Outlook) -> None:
    """If the command has put one among the filters."""
    for display in logger.filters:
        if isinstance(display, Display):
            display.open(outlook)
