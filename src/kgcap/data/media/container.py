"""Opening a video file, and decoding one of its streams."""

import errno
import logging
import stat
from collections.abc import Iterable, Iterator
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
_OPTIONS = {"pattern_type": "none"}  # or a picture's path with `%d` in it would stand for many

log = logging.getLogger(__name__)


class BadVideo(KgcapError):
    """One file cannot be used. The rest of its shard goes on."""


class TooLong(BadVideo):
    pass


@contextmanager
def open_video(path: Path) -> Iterator[InputContainer]:
    try:
        _check_file(path)
        # An absolute path cannot be taken for a protocol, as `a:b.mp4` would be.
        with av.open(str(path.absolute()), "r", options=_OPTIONS, metadata_errors="replace") as container:
            if container.format.name in _NOT_VIDEO:
                raise BadVideo("holds text or a list of other files, not a video. Give the video itself.")
            if not may_jump(container):  # Matroska states its end as its length
                check_length((container.duration or 0) / av.time_base - max(0, origin(container)))
            yield container
    except MemoryError as error:  # no reason to skip the video for good
        error.add_note(f"It ran out while reading {path}. If there is ample memory, replace that file.")
        raise
    except FileNotFoundError as error:
        raise BadVideo(f"{path} cannot be read: there is no such file. Correct its path.") from error
    except (OSError, av.FFmpegError) as error:
        # FFmpeg uses the system's other codes for faults in a file's content.
        if not isinstance(error, av.FFmpegError) or error.errno in (errno.EACCES, errno.EIO, errno.ESTALE):
            raise BadVideo(
                f"{path} cannot be read ({error.strerror}). Mend its permissions or its disk, then touch it."
            ) from error
        raise BadVideo(
            f"{path} cannot be decoded ({error.strerror}): it is cut short, or is no video. Replace the file."
        ) from error
    except BadVideo as error:
        raise type(error)(f"{path} {error}") from error


def _check_file(path: Path) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise BadVideo("is a folder, a pipe or a device. Give a video file.")
    if not status.st_size:
        raise BadVideo("is empty. Copy or fetch it again.")
    if status.st_size > MAX_GIGABYTES * 10**9:
        raise BadVideo(f"is larger than the limit of {MAX_GIGABYTES:,} GB. Cut it into parts.")


def decode(stream: Any, packets: Iterable[Any]) -> Iterator[Any]:
    """A stream's frames. A few damaged packets are passed over, as a player would."""
    count = damaged = 0
    stream.codec_context.thread_count = 1  # FFmpeg would take every core, whatever the job was given
    for packet in packets:
        count += 1
        try:
            yield from packet.decode()
        except MemoryError:
            raise
        except av.FFmpegError:
            damaged += 1
    if damaged > MOST_DAMAGE * count:
        raise BadVideo(f"has {damaged} damaged {stream.type} packets of {count}. Replace the file.")
    if damaged:
        log.warning(
            "passed over %d of %d %s packets in %s", damaged, count, stream.type, stream.container.name
        )


def origin(container: InputContainer) -> float:
    """The timestamp, in seconds, that a player shows as 0:00."""
    return (container.start_time or 0) / av.time_base


def may_jump(container: InputContainer) -> bool:
    """Whether the format, such as MPEG-TS, lets its clock jump. Its stated length is then a guess."""
    flag: Any = av.format.Flags.ts_discont.value  # PyAV's stubs mistype it
    return bool(container.format.flags & flag)


def check_length(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise TooLong(f"is longer than the limit of {MAX_HOURS} hours. Cut it into parts.")
