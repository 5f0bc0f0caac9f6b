"""The transcripts stage."""

import json
import logging
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from kgcap.config.backends import load_backend
from kgcap.config.schema import Speech
from kgcap.data.media.audio import SAMPLE_RATE, Samples, read_sound
from kgcap.data.media.container import BadVideo
from kgcap.data.media.excerpts import Stretch, stretches
from kgcap.extract.speech.voice import VAD_STEP, WINDOW, VoiceFinder
from kgcap.store.parts import Resume, in_parts, record_problem
from kgcap.store.status import read_status, write_status
from kgcap.store.transcripts import Segment, read_transcripts, write_transcripts
from kgcap.utils.progress import progress

log = logging.getLogger(__name__)


class Listener:
    def __init__(self, settings: Speech) -> None:
        self._voice, self._track = VoiceFinder(settings.voice_threshold), settings.track
        self._recogniser = cache(lambda: load_backend("speech", settings))  # silent videos need none

    def __call__(self, path: Path) -> tuple[list[Segment], float]:
        """What is said in a video, and the seconds of its sound."""
        samples = 0

        def sound() -> Iterator[Samples]:
            nonlocal samples
            for piece in read_sound(path, self._track):
                samples += len(piece)
                yield piece

        return self._recognise(self._voice.windows(sound())), samples / SAMPLE_RATE

    def around(self, path: Path, spans: Sequence[Stretch], length: float) -> list[Segment]:
        """Only the stretches of speech that touch these spans."""

        def windows() -> Iterator[tuple[float, Samples]]:
            for first, last in stretches(spans, WINDOW / SAMPLE_RATE, length):
                first = math.floor(first / VAD_STEP) * VAD_STEP  # so that it meets the same pieces of sound
                sound = _at_most(read_sound(path, self._track, first), (last - first) * SAMPLE_RATE)
                for offset, window in self._voice.windows(sound):
                    since, until = first + offset, first + offset + len(window) / SAMPLE_RATE
                    if any(since < end and start < until for start, end in spans):
                        yield since, window

        return self._recognise(windows())

    def _recognise(self, windows: Iterable[tuple[float, Samples]]) -> list[Segment]:
        return [
            Segment(round(offset + start, 3), round(offset + end, 3), text)
            for offset, window in progress(windows, "stretches of speech")
            for start, end, text in self._recogniser()(window)
        ]


def _at_most(sound: Iterable[Samples], samples: float) -> Iterator[Samples]:
    for piece in sound:
        yield piece
        if (samples := samples - len(piece)) <= 0:
            return


def transcribe_videos(
    videos: Mapping[str, Path],
    settings: Speech,
    output: Path,
    status_file: Path,
    resume: Resume | None = None,
) -> None:
    listen = Listener(settings)
    heard = _heard_before(resume, status_file) if resume else {}
    with in_parts(videos, resume and Resume(resume.folder)) as parts:
        for video in progress(parts.remaining, "videos"):
            with parts.group(video) as group:
                try:
                    segments, group.attrs["duration"] = heard.get(video) or listen(videos[video])
                    group.attrs["segments"] = json.dumps(segments)
                except BadVideo as error:
                    log.warning("no transcript for %s: %s", video, error)
                    record_problem(group, error)
        transcripts = {
            video: [Segment(*segment) for segment in json.loads(group.attrs["segments"])]
            for video, group in parts.finished()
        }
        log.info("speech in %d of %d videos", sum(map(bool, transcripts.values())), len(videos))
        write_transcripts(output, settings.model_dump(), transcripts)
        write_status(status_file, settings.model_dump(), parts.status())


def _heard_before(resume: Resume, status_file: Path) -> dict[str, tuple[list[Segment], float]]:
    if not (resume.earlier and resume.unchanged):
        return {}
    said, seconds = read_transcripts([resume.earlier]), read_status([status_file]).seconds
    heard = {video: (said[video], seconds[video]) for video in resume.unchanged if video in seconds}
    log.info("%d videos are unchanged", len(heard))
    return heard
