"""The run of consecutive frames that belongs to each step of a video."""

from collections import deque
from collections.abc import Iterator
from math import ceil, log2
from pathlib import Path

from PIL import Image

from kgcap.data.media.video import SampledVideo

FASTEST_VIDEO = 240  # frames a second; a faster one may be thinned
SHORT_SIDE = 340  # no back end scales either side to more


class Windows:
    """`length` frames from the one on screen at 0, 1 / fps, 2 / fps, ... seconds, at the video's own rate.

    Each window comes with the number of steps that share it. One that would pass the end moves back, and a
    video shorter than a window holds its last frame. One window is in memory at a time.
    """

    def __init__(self, path: Path, fps: float, length: int) -> None:
        self.length = length
        # A power of two keeps the steps' times equal to the frames stage's, to the last bit.
        self._ticks_per_step = 2 ** max(0, ceil(log2(FASTEST_VIDEO / fps)))
        self._video = SampledVideo(path, fps * self._ticks_per_step, SHORT_SIDE)

    @property
    def duration(self) -> float:
        """Known once the windows have been read."""
        return self._video.duration

    def __iter__(self) -> Iterator[tuple[list[Image.Image], int]]:
        frames: deque[Image.Image] = deque(maxlen=self.length)
        steps: deque[int] = deque(maxlen=self.length)  # how many fall on each of `frames`
        for tick, picture in enumerate(self._video):
            if not frames or picture is not frames[-1]:  # a frame is one object while it is on screen
                if len(frames) == self.length and steps[0]:
                    yield list(frames), steps[0]
                frames.append(picture)
                steps.append(0)
            steps[-1] += tick % self._ticks_per_step == 0
        if sum(steps):
            yield [*frames, *[frames[-1]] * (self.length - len(frames))], sum(steps)
