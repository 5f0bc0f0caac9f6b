"""Whether a set of videos is narrated, from how much of a few of them holds a voice."""

from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from statistics import median
from typing import Any

from kgcap.data.media.audio import SAMPLE_RATE, read_sound
from kgcap.data.media.container import BadVideo
from kgcap.utils.spacing import evenly

VIDEOS, SECONDS = 9, 120  # listened to
NARRATED = 0.5  # of the median video's time


def is_narrated(videos: Sequence[Path], threshold: float) -> bool:
    sounds = [_beginning(videos[index]) for index in evenly(len(videos), VIDEOS)]
    if 2 * sum(map(bool, sounds)) <= len(sounds):
        return False
    from kgcap.extract.speech.voice import VoiceFinder

    finder = VoiceFinder(threshold)
    shares = [
        sum(len(spoken) for _, spoken in finder.windows(sound)) / max(sum(map(len, sound)), 1)
        for sound in sounds
    ]
    return median(shares) > NARRATED


def _beginning(video: Path) -> list[Any]:
    """Empty for a bad video, which the workflow will report."""
    pieces, length = [], 0
    sound: Any = read_sound(video)
    with suppress(BadVideo), closing(sound):
        for piece in sound:
            pieces.append(piece)
            if (length := length + len(piece)) >= SECONDS * SAMPLE_RATE:
                break
    return pieces
