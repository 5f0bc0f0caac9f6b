"""The transcripts stage."""

import json
import logging
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from kgcap.config.backends import load_backend
from kgcap.config.schema import Speech
from kgcap.data.media.audio import SAMPLE_RATE, Samples, read_sound
from kgcap.data.media.container import BadVideo
from kgcap.extract.speech.voice import VoiceFinder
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

        segments = [
            Segment(round(offset + start, 3), round(offset + end, 3), text)
            for offset, window in progress(self._voice.windows(sound()), "stretches of speech")
            for start, end, text in self._recogniser()(window)
        ]
        return segments, samples / SAMPLE_RATE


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
