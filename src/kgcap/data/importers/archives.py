"""Reading a tar archive from front to back. Nothing is extracted to disk."""

import lzma
import tarfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from kgcap.data.delimited import reading_text
from kgcap.errors import KgcapError

ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ENDINGS)


def members(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield the name and content of each visible file. Damage is an error, at the latest at the end."""
    try:
        with reading_text(path), tarfile.open(path) as archive:
            for member in archive:
                hidden = any(part.startswith(".") for part in PurePosixPath(member.name).parts)
                if (
                    (member.isfile() or member.islnk())
                    and not hidden
                    and (file := archive.extractfile(member))
                ):
                    yield member.name, file
            _check_end(archive.fileobj, archive.offset)
    except (tarfile.TarError, lzma.LZMAError, KeyError) as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise KgcapError(
            f"{path} is cut short, damaged or not a tar archive ({cause}). Download or copy it again."
        ) from error


def _check_end(file: Any, last_header: int) -> None:
    """tarfile takes a damaged header for the end, and stops before the compressed stream's checksum."""
    if file.tell() < last_header + tarfile.BLOCKSIZE:
        raise tarfile.ReadError("no end mark")
    while block := file.read(1 << 20):
        if block.strip(b"\0"):
            raise tarfile.ReadError("data after a damaged header")
