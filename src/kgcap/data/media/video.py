"""Sampling a video's pictures by timestamp."""

import math
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, count, repeat
from pathlib import Path

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from PIL import Image

from kgcap.data.media.clock import Clock, timed, usual_length
from kgcap.data.media.container import MAX_HOURS, BadVideo, TooLong, check_length, decode, open_video, origin
from kgcap.data.media.excerpts import jump
from kgcap.data.media.frame_folder import list_frames, read_rate
from kgcap.data.media.picture import check_sides, show
from kgcap.data.media.streams import main_pictures, stated_end
from kgcap.errors import KgcapError

ROUNDING = 1e-3  # Matroska rounds timestamps to a millisecond
MISSING_SECONDS_ALLOWED = 1.0
CLOCK_RESET_SECONDS = 1.0  # a longer step back is a seam, even in a format that allows none
_NO_FRAME = "has no frame that can be decoded. Replace the file."

# Each frame's picture, which is made only if it is sampled, and the time at which it leaves the screen.
Shown = Generator[tuple[Callable[[], Image.Image], float], None, None]


class SampledVideo:
    """The upright picture on screen at 0, 1 / fps, 2 / fps, ... seconds. One frame is held at a time.

    `path` is a video file or a folder of frames.
    A frame that stays on screen for several steps is yielded as the same object each time.
    `duration` is known once the pictures have been read, since some containers do not state it.
    """

    def __init__(self, path: Path, fps: float, short_side: int) -> None:
        self.path, self.fps, self.short_side = path, fps, short_side
        self.duration = 0.0
        self._scaler = VideoReformatter()

    def __iter__(self) -> Iterator[Image.Image]:
        return self.at(step / self.fps for step in count())

    def measure(self) -> float:
        """The duration, by decoding."""
        list(self.at([]))
        return self.duration

    def between(self, start: float, end: float) -> Iterator[tuple[float, Image.Image]]:
        """The sampled pictures of one stretch of an indexed file, with their times."""
        moments = [step / self.fps for step in range(math.ceil(start * self.fps), math.ceil(end * self.fps))]
        with closing(self._pictures(self._of_file(start), moments)) as pictures:
            yield from zip(moments, pictures, strict=False)

    def at(self, moments: Iterable[float], hold_last: bool = False) -> Iterator[Image.Image]:
        """The pictures at rising times. Times past the end get none or, with `hold_last`, the last frame."""
        is_folder = os.path.isdir(self.path)  # noqa: PTH112 (Path's can raise)
        return self._pictures(self._of_folder() if is_folder else self._of_file(), moments, hold_last)

    def _pictures(
        self, frames: Shown, moments: Iterable[float], hold_last: bool = False
    ) -> Generator[Image.Image, None, None]:
        times = chain(moments, repeat(math.inf))
        moment = next(times)
        with closing(frames):
            for make, self.duration in frames:
                picture = None
                while moment < self.duration - ROUNDING:
                    yield (picture := picture or make())
                    moment = next(times)
        while hold_last and moment < math.inf:
            yield (picture := picture or make())
            moment = next(times)

    def _of_file(self, start: float | None = None) -> Shown:
        if start is None:
            _run_through(self.path)
        with open_video(self.path) as container:
            stream = _picture_stream(container)
            jump(container, stream, start or 0)
            clock, aspect, end = Clock(container, stream), float(stream.sample_aspect_ratio or 1), 0.0
            for frame, end in _frames_until(container, stream, clock):
                check_length(end)
                yield partial(self._show, frame, aspect), end
            if end <= ROUNDING:
                raise BadVideo(_NO_FRAME)
            stated = 0 if clock.jumped else stated_end(container, stream)
            if end < stated - max(MISSING_SECONDS_ALLOWED, 0.02 * stated):
                raise BadVideo(
                    f"is truncated: it ends at {end:.1f} of {stated:.1f} s. Copy or fetch it again."
                )

    def _of_folder(self) -> Shown:
        try:
            rate, files = read_rate(self.path), list_frames(self.path)
        except OSError as error:
            raise BadVideo(
                f"{error.filename} cannot be read ({error.strerror}). Mend its permissions."
            ) from error
        except KgcapError as error:
            raise BadVideo(str(error)) from error
        if len(files) / rate > MAX_HOURS * 3600:
            raise BadVideo(
                f"{self.path} is longer than the limit of {MAX_HOURS} hours. Correct its frame rate."
            )
        for number, file in enumerate(files, 1):
            yield partial(self._show_file, file), number / rate

    def _show(self, frame: av.VideoFrame, pixel_aspect: float) -> Image.Image:
        try:
            return show(frame, pixel_aspect, self.short_side, self._scaler)
        except MemoryError:
            raise
        except av.FFmpegError as error:
            raise BadVideo(
                f"{self.path} has pictures that PyAV cannot convert ({error.strerror}). Convert it to H.264."
            ) from error

    def _show_file(self, file: Path) -> Image.Image:
        with open_video(file) as container:
            stream = _picture_stream(container)
            if (frame := next(decode(stream, container.demux(stream)), None)) is None:
                raise BadVideo(_NO_FRAME)
            aspect = float(stream.sample_aspect_ratio or 1)
        return self._show(frame, aspect)


def refuse_too_long(path: Path) -> None:
    """Refuse a file that is too long. Other faults are left to its readers, as some need only its sound."""
    try:
        _run_through(path)
    except TooLong:
        raise
    except BadVideo:
        return


def _run_through(path: Path) -> None:
    with open_video(path) as container:
        Clock(container, _picture_stream(container)).run_through()


def _picture_stream(container: InputContainer) -> av.VideoStream:
    if (stream := main_pictures(container)) is None:
        raise BadVideo("has no video stream. Replace the file.")
    if stream.codec_context is None:
        raise BadVideo("uses a codec that PyAV cannot decode. Convert it to H.264.")
    check_sides(stream.width, stream.height)
    return stream


def _frames_until(
    container: InputContainer, stream: av.VideoStream, clock: Clock
) -> Iterator[tuple[av.VideoFrame, float]]:
    """Each frame with the time at which it leaves the screen."""
    zero, usual = origin(container), usual_length(stream)
    shown, since = None, -usual
    for frame, stated in timed(container, decode(stream, clock.packets())):
        check_sides(frame.width, frame.height)
        if stated is not None and stated - zero < since - CLOCK_RESET_SECONDS:
            zero = stated - (since + usual)
        time = since + usual if stated is None else max(since, stated - zero)
        if shown is not None:
            yield shown, time
        shown, since = frame, time
    if shown is not None:
        length = float(shown.duration * shown.time_base) if shown.duration and shown.time_base else usual
        yield shown, since + length
