"""The subtitles inside a video file, by FFmpeg."""

from pathlib import Path
from typing import Any

from av.error import InvalidDataError
from av.stream import Disposition
from pysubs2 import SSAEvent

from kgcap.data.importers.cues import Cue, from_substation
from kgcap.data.importers.repeats import said_once
from kgcap.data.importers.spoken_text import spoken_only
from kgcap.data.languages import is_in
from kgcap.data.media.container import BadVideo, open_video, origin
from kgcap.store.transcripts import Segment

_TEXT_FIELD = 8  # of the SubStation line into which FFmpeg decodes every kind of text


def read_track(path: Path, language: str) -> list[Segment]:
    with open_video(path) as container:
        stream, zero, cues = _choose(container.streams.subtitles, language), origin(container), []
        for packet in container.demux(stream):
            if packet.pts is None:
                continue
            start = float(packet.pts * stream.time_base) - zero
            end = start + float((packet.duration or 0) * stream.time_base)
            for part in _decoded(packet):
                event = SSAEvent(text=part.ass.decode().split(",", _TEXT_FIELD)[-1])
                if end > 0 and not event.is_drawing:
                    cues.append(Cue(round(max(start, 0), 3), round(end, 3), from_substation(event).text))
    return spoken_only(said_once(cues))


def _decoded(packet: Any) -> Any:
    try:
        return packet.decode()
    except InvalidDataError as error:
        raise BadVideo("has subtitles that are damaged or not UTF-8. Give it a subtitle file.") from error


def _choose(streams: Any, language: str) -> Any:
    """A track in the language, or else one that names none. A forced one has only the foreign lines."""
    if not streams:
        raise BadVideo("has no subtitle track. Give it a subtitle file.")
    texts = [stream for stream in streams if stream.codec_context and stream.codec_context.codec.text_sub]
    if not texts:
        raise BadVideo(
            "has subtitles that FFmpeg cannot read as text, such as pictures. Give it a subtitle file."
        )
    named = [stream for stream in texts if is_in(language, stream.language or "")]
    if not (fitting := named or [stream for stream in texts if stream.language in (None, "", "und")]):
        found = ", ".join(sorted({stream.language for stream in texts}))
        raise BadVideo(
            f"has subtitles in {found}, and `speech.language` is {language}. Give it a subtitle file."
        )
    asides = Disposition.forced | Disposition.comment
    return min(
        fitting, key=lambda own: (bool(own.disposition & asides), Disposition.default not in own.disposition)
    )
