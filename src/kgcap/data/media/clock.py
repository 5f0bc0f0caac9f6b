"""The one continuous clock that a file's pictures and its sound share.

The `ffmpeg` program closes the jumps between joined recordings, but its libraries leave that to their caller.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import av
from av.container import InputContainer

from kgcap.data.media.container import check_length, may_jump, origin
from kgcap.data.media.streams import main_pictures, main_sound

# As for `ffmpeg`, in seconds. A shorter step forwards is a gap in one recording.
JUMP_FORWARDS = 10.0
JUMP_BACKWARDS = 0.1
INTERLEAVING = 1.0  # how far one stream may trail another in a file
MOST_REORDERED = 16  # frames
_DECODING_TIMES_ONLY = ("avi", "asf")  # PyAV makes up their other times, wrongly for H.264


@dataclass
class _Place:
    """How far a stream has come, in seconds on the continuous clock."""

    shift: float
    last: float = -math.inf  # when its last packet began
    due: float = -math.inf  # when it ended


class Clock:
    """For one pass over one stream of a newly opened file."""

    def __init__(self, container: InputContainer, stream: Any) -> None:
        self._container, self._stream, self._zero = container, stream, origin(container)
        self._places: dict[int, _Place] = {}
        self._shift = self._end = 0.0  # of the latest recording; of all streams so far
        self.jumped = False

    def packets(self) -> Iterator[Any]:
        """The stream's packets, with their times moved so that each recording follows the one before."""
        if not may_jump(self._container):
            yield from self._container.demux(self._stream)
            return
        # A pause in the sound is no jump while the pictures go on, and both must be moved alike.
        streams = self._stream, main_pictures(self._container), main_sound(self._container)
        for packet in self._container.demux([stream for stream in streams if stream is not None]):
            place = self._places.setdefault(packet.stream.index, _Place(self._shift))
            if packet.stream.type == "audio" and packet.pos is None and place.last > -math.inf:
                # It shares a header with the one before. FFmpeg guesses its time by the file's first rate.
                place.due += float((packet.duration or 0) * packet.time_base)
                self._end = max(self._end, place.due)
                packet.pts = packet.dts = None
            elif packet.dts is not None:
                start, length = (float(own * packet.time_base) for own in (packet.dts, packet.duration or 0))
                self._follow(place, start - self._zero, length := length or usual_length(packet.stream))
                delay = 0.0 if packet.pts is None else float((packet.pts - packet.dts) * packet.time_base)
                if abs(delay) > max(JUMP_FORWARDS, MOST_REORDERED * length):  # guessed from beyond a seam
                    packet.pts = None
            if packet.stream is self._stream:
                ticks = round(place.shift / packet.time_base)
                packet.pts, packet.dts = (
                    own if own is None else own + ticks for own in (packet.pts, packet.dts)
                )
                yield packet

    def run_through(self) -> None:
        """Refuse a stream that is too long without decoding it, whatever length the header states."""
        tick, end = float(self._stream.time_base), 0.0
        for packet in self.packets():
            start = end if packet.pts is None else packet.pts * tick - self._zero
            check_length(end := start + (packet.duration or 0) * tick)

    def _follow(self, place: _Place, time: float, length: float) -> None:
        def steps_back() -> bool:
            return time + place.shift < max(place.last - JUMP_BACKWARDS, -JUMP_FORWARDS)

        # Around a seam, one stream is still in the earlier recording when another has begun the next.
        if steps_back() or abs(time + self._shift - self._end) < abs(time + place.shift - self._end):
            place.shift = self._shift
        if steps_back() or time + place.shift > self._end + JUMP_FORWARDS:
            seam = place.due if place.due > self._end - INTERLEAVING else self._end
            place.shift = self._shift = seam - time
            self.jumped = True
        place.last = time + place.shift
        place.due = place.last + length
        self._end = max(self._end, place.due)


def usual_length(stream: Any) -> float:
    """In seconds, for a packet or a frame that does not state its own."""
    return 1 / float(stream.guessed_rate or 25) if stream.type == "video" else 0.0


def timed(
    container: InputContainer, frames: Iterable[av.VideoFrame]
) -> Iterator[tuple[av.VideoFrame, float | None]]:
    """Each frame with its time. Of its two timestamps, that kind counts which has been out of order less.

    This is FFmpeg's `best_effort_timestamp`, which PyAV does not hand on.
    """
    last, faults = [-math.inf, -math.inf], [0, 0]
    for frame in frames:
        stamps = frame.pts, frame.dts
        for kind, stamp in enumerate(stamps):
            if stamp is not None:
                faults[kind] += stamp < last[kind]
                last[kind] = stamp
        stamp = stamps[container.format.name in _DECODING_TIMES_ONLY or faults[0] > faults[1]]
        unit = frame.time_base
        yield frame, None if stamp is None or not unit else float(stamp) * unit.numerator / unit.denominator
