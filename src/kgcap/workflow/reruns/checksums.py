"""The SHA-256 of stored results. Each file is read once, and again only after something has touched it."""

import logging
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from kgcap.utils.digests import file_hash

CACHE = Path(".snakemake/checksums.txt")  # saves time only
BYTES_BETWEEN_NOTICES = 10 * 2**30

log = logging.getLogger(__name__)


class Checksums:
    def __init__(self) -> None:
        self._read = 0

    def __call__(self, path: Path) -> str | None:
        """None for a file that is not there."""
        if not path.is_file():
            return None
        status = path.stat()
        # Unlike the time of modification, that of the last change cannot be set back.
        stamp = f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
        if stamp not in self._known:
            self._known[stamp] = file_hash(path)
            with suppress(OSError), CACHE.open("a") as cache:
                cache.write(f"\n{stamp} {self._known[stamp]}")
            self._read += status.st_size
            if self._read >= BYTES_BETWEEN_NOTICES:
                log.warning("Reading stored results for their checksums, now at %s", path)
                self._read = 0
        return self._known[stamp]

    @cached_property
    def _known(self) -> dict[str, str]:
        with suppress(OSError, ValueError):
            lines = (line.partition(" ") for line in CACHE.read_text().splitlines())
            return {stamp: checksum for stamp, _, checksum in lines if len(checksum) == 64}
        return {}
