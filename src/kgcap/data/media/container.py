"""Opening a video file, and the one clock that its pictures and its sound share."""

import logging
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from kgcap.errors import KgcapError

MAX_HOURS = 24
MAX_GIGABYTES = 1000
MOST_DAMAGE = 0.02  # share of a stream's packets
_NOT_VIDEO = ("tty", "concat", "hls", "dash")  # FFmpeg would draw a text, and follow a list

log = logging.getLogger(__name__)


class BadVideo(KgcapError):
    """One file cannot be used. The rest of its shard goes on."""


@contextmanager
def open_video(path: Path) -> Iterator[InputContainer]:
    try:
        _check_file(path)
        # An absolute path cannot be taken for a protocol, as `a:b.mp4` would be.
        with av.open(str(path.absolute()), "r", metadata_errors="replace") as container:
            if container.format.name in _NOT_VIDEO:
                raise BadVideo("holds text or a list of other files, not a video. Give the video itself.")
            check_length((container.duration or 0) / av.time_base)
            yield container
    except FileNotFoundError as error:
        raise BadVideo(f"{path} cannot be read: there is no such file. Correct its path.") from error
    except OSError as error:
        raise BadVideo(
            f"{path} cannot be read ({error.strerror}). Mend its permissions or its disk, then touch it."
        ) from error
    except av.FFmpegError as error:
        raise BadVideo(
            f"{path} cannot be decoded ({error.strerror}): it is cut short, or is no video. Replace the file."
        ) from error
    except BadVideo as error:
        raise BadVideo(f"{path} {error}") from error


def _check_file(path: Path) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise BadVideo("is a folder, a pipe or a device. Give a video file.")
    if not status.st_size:
        raise BadVideo("is empty. Copy or fetch it again.")
    if status.st_size > MAX_GIGABYTES * 10**9:
        raise BadVideo(f"is larger than the limit of {MAX_GIGABYTES:,} GB. Cut it into parts.")


def decode(container: InputContainer, stream: Any) -> Iterator[Any]:
    """A stream's frames. A few damaged packets are passed over, as a player would."""
    packets = damaged = 0
    stream.codec_context.thread_count = 1  # FFmpeg would take every core, whatever the job was given
    for packet in container.demux(stream):
        packets += 1
        try:
            yield from packet.decode()
        except av.FFmpegError:
            damaged += 1
    if damaged > MOST_DAMAGE * packets:
        raise BadVideo(f"has {damaged} damaged {stream.type} packets of {packets}. Replace the file.")
    if damaged:
        log.warning("passed over %d of %d %s packets in %s", damaged, packets, stream.type, container.name)


def origin(container: InputContainer) -> float:
    """The timestamp, in seconds, that a player shows as 0:00."""
    return (container.start_time or 0) / av.time_base


def check_length(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise BadVideo(f"is longer than the limit of {MAX_HOURS} hours. Cut it into parts.")
