"""Sampling a video's pictures by timestamp."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, count, repeat
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter
from PIL import Image

from kgcap.data.media.container import BadVideo, check_length, decode, open_video, origin

MAX_SIDE = 8192
ROUNDING = 1e-3  # Matroska rounds timestamps to a millisecond
MISSING_SECONDS_ALLOWED = 1.0
CLOCK_RESET_SECONDS = 1.0  # a longer step back is the seam of two joined recordings, not jitter


class SampledVideo:
    """The upright picture on screen at 0, 1 / fps, 2 / fps, ... seconds. One frame is held at a time.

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

    def at(self, moments: Iterable[float], hold_last: bool = False) -> Iterator[Image.Image]:
        """The pictures at rising times. Times past the end get none or, with `hold_last`, the last frame."""
        with open_video(self.path) as container:
            stream, times = _picture_stream(container), chain(moments, repeat(math.inf))
            aspect, moment, frame = float(stream.sample_aspect_ratio or 1), next(times), None
            for frame, self.duration in _frames_until(container, stream):
                check_length(self.duration)
                picture = None
                while moment < self.duration - ROUNDING:
                    picture = picture or self._upright(frame, aspect)
                    yield picture
                    moment = next(times)
            if frame is None or self.duration <= ROUNDING:
                raise BadVideo("has no frame that can be decoded. Replace the file.")
            while hold_last and moment < math.inf:
                picture = picture or self._upright(frame, aspect)
                yield picture
                moment = next(times)
            stated = _stated_end(container, stream)
            if self.duration < stated - max(MISSING_SECONDS_ALLOWED, 0.02 * stated):
                raise BadVideo(
                    f"is truncated: it ends at {self.duration:.1f} of {stated:.1f} s. Copy or fetch it again."
                )

    def _upright(self, frame: av.VideoFrame, pixel_aspect: float) -> Image.Image:
        width, height = frame.width * pixel_aspect, frame.height
        scale = min(1.0, self.short_side / min(width, height), MAX_SIDE / width)
        size = max(1, round(width * scale)), max(1, round(height * scale))
        scaled = self._scaler.reformat(frame, *size, format="rgb24", interpolation="AREA", threads=1)
        return Image.fromarray(scaled.to_ndarray()).rotate(frame.rotation, expand=True)


def _picture_stream(container: InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if stream.disposition & Disposition.attached_pic:  # cover art
            continue
        if stream.codec_context is None:
            raise BadVideo("uses a codec that PyAV cannot decode. Convert it to H.264.")
        _check_sides(stream.width, stream.height)
        return stream
    raise BadVideo("has no video stream. Replace the file.")


def _check_sides(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise BadVideo(f"is larger than the limit of {MAX_SIDE} pixels a side. Scale it down.")


def _frames_until(container: InputContainer, stream: av.VideoStream) -> Iterator[tuple[av.VideoFrame, float]]:
    """Each frame with the time at which it leaves the screen."""
    zero, usual = origin(container), 1 / float(stream.guessed_rate or 25)
    shown, since = None, -usual
    for frame in decode(container, stream):
        _check_sides(frame.width, frame.height)
        if frame.time is not None and frame.time - zero < since - CLOCK_RESET_SECONDS:
            zero = frame.time - (since + usual)
        time = since + usual if frame.time is None else max(since, frame.time - zero)
        if shown is not None:
            yield shown, time
        shown, since = frame, time
    if shown is not None:
        length = float(shown.duration * shown.time_base) if shown.duration and shown.time_base else usual
        yield shown, since + length


def _stated_end(container: InputContainer, stream: av.VideoStream) -> float:
    """Where the header says that the pictures end; 0 if it does not say. Sound may rightly go on longer."""
    if stream.duration and stream.time_base:
        return float(((stream.start_time or 0) + stream.duration) * stream.time_base) - origin(container)
    if stated := stream.metadata.get("DURATION"):  # Matroska's hours:minutes:seconds
        try:
            hours, minutes, seconds = map(float, stated.split(":"))
        except ValueError:
            return 0.0
        return 3600 * hours + 60 * minutes + seconds - origin(container)
    return 0.0
