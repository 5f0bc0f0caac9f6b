"""Which of a file's streams are its pictures and its sound.

The choice is that of the `ffmpeg` program. The library's own `best` goes by bit rate, and so differs from it.
"""

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from kgcap.data.languages import is_in
from kgcap.data.media.container import BadVideo, origin

DEFAULT_PIXELS = 5_000_000  # what the default flag is worth against a larger picture
UNTAGGED = (None, "", "und")

Track = int | str | None  # a sound track's number from 1, its language tag, or the default track


def main_pictures(container: InputContainer) -> av.VideoStream | None:
    """Unlike `ffmpeg`, this also passes over a large cover that has lost its flag."""

    def rank(stream: av.VideoStream) -> tuple[bool, bool, int]:
        codec = stream.codec_context
        pixels = codec.width * codec.height if codec else 0
        filled = codec is None or codec.format is not None
        return filled, not _is_still(container, stream), pixels + DEFAULT_PIXELS * _is_default(stream)

    streams = [own for own in container.streams.video if not own.disposition & Disposition.attached_pic]
    return max(streams, key=rank, default=None)


def main_sound(container: InputContainer, track: Track = None) -> av.AudioStream | None:
    """A file without sound has none, whatever the track asked for."""

    def rank(stream: av.AudioStream) -> tuple[bool, bool, int]:
        channels = stream.codec_context.channels if stream.codec_context else 1
        return channels > 0, _is_default(stream), channels

    streams = container.streams.audio
    if track is None or not streams:
        return max(streams, key=rank, default=None)
    if isinstance(track, int):
        fitting = list(streams[track - 1 : track])
    elif len(streams) == 1 and streams[0].language in UNTAGGED:
        fitting = list(streams)
    else:
        fitting = [stream for stream in streams if (stream.language or "").lower() == track.lower()]
        fitting = fitting or [stream for stream in streams if is_in(track.lower(), stream.language or "")]
    if not fitting:
        known = ", ".join(f"{number} ({own.language or 'und'})" for number, own in enumerate(streams, 1))
        raise BadVideo(f"has no sound track {track}, only {known}. Correct `speech.track`.")
    return max(fitting, key=rank)


def stated_end(container: InputContainer, stream: av.VideoStream) -> float:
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


def _is_still(container: InputContainer, stream: av.VideoStream) -> bool:
    return stream.frames == 1 or 0 < stated_end(container, stream) * (stream.guessed_rate or 25) < 2


def _is_default(stream: Stream) -> bool:
    return bool(stream.disposition & Disposition.default)
