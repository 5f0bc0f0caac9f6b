"""Downloading one file, resumably and against its checksum. The usual proxy variables are followed."""

import logging
from collections.abc import Iterator
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from kgcap.errors import KgcapError, explain_system_error
from kgcap.utils.digests import file_hash
from kgcap.utils.progress import progress

TIMEOUT_SECONDS = 60

log = logging.getLogger(__name__)


def download(url: str, checksum: str, output: Path) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    partial = output.with_name(f".{output.name}.partial")
    partial.touch()
    log.info("downloading %s from byte %d", url, partial.stat().st_size)
    try:
        for _ in progress(_receive(url, partial), "MB"):
            pass
    except (OSError, HTTPException) as error:
        raise KgcapError(
            explain_system_error(error, output)
            or f"Cannot download {url}: {error}. Run again to resume, or save the file as {output} yourself."
        ) from error
    if not matches(partial, checksum):
        partial.unlink()
        raise KgcapError(
            f"{url} does not have its published checksum, {checksum}. Run again to fetch it anew."
        )
    partial.replace(output)


def _receive(url: str, partial: Path) -> Iterator[None]:
    """Append the rest of the file, yielding after each megabyte."""
    have = partial.stat().st_size
    try:
        response = urlopen(Request(url, headers={"Range": f"bytes={have}-"}), timeout=TIMEOUT_SECONDS)
    except HTTPError as error:
        if error.code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            raise
        response = urlopen(url, timeout=TIMEOUT_SECONDS)  # the file has shrunk, or nothing was left to fetch
    if response.headers.get_content_type() == "text/html":
        response.close()
        raise OSError("the server sent a web page in its place")
    with response, partial.open("ab" if response.status == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
        while piece := response.read(1 << 20):
            file.write(piece)
            yield
        if response.length:
            raise OSError(f"the connection closed {response.length} bytes early")


def matches(path: Path, checksum: str) -> bool:
    if not checksum:
        return True
    algorithm, _, digits = checksum.partition(":")
    return file_hash(path, algorithm).startswith(digits)
