"""One video as the extractors see it, by the workflow's own steps.

Sampled frames wait in a temporary file, and only those that a clip reads go through a network. So memory
does not grow with the video.
"""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np
from PIL import Image

from kgcap.data.alignment import within
from kgcap.data.media.container import BadVideo
from kgcap.data.media.dense import sample_clips
from kgcap.data.media.video import SampledVideo
from kgcap.extract.appearance import stage as appearance
from kgcap.extract.motion.stage import write_motion
from kgcap.extract.motion.windows import Windows
from kgcap.extract.regions import stage as regions
from kgcap.inference.extractors import Extractors
from kgcap.knowledge.spoken_objects import spoken_nouns
from kgcap.store.files import writing
from kgcap.store.frames import append_frames, frame_batches
from kgcap.store.regions import Detections
from kgcap.store.spans import Span
from kgcap.store.transcripts import Segment
from kgcap.training.arrays import Array
from kgcap.training.clip_frames import CENTRE, crop, dense_pictures
from kgcap.utils.progress import progress
from kgcap.utils.spacing import evenly, middles

Box = Sequence[float]  # left, top, right and bottom, as shares of the upright frame

log = logging.getLogger(__name__)


@contextmanager
def open_new_video(
    path: Path, extractors: Extractors, speech: list[Segment] | None = None
) -> Iterator["NewVideo"]:
    """`speech` takes the place of the recogniser's. The file has no name, so a kill leaves nothing behind."""
    with (
        writing(f"the temporary folder {tempfile.gettempdir()} (TMPDIR names another)"),
        tempfile.TemporaryFile() as scratch,
        h5py.File(scratch, "w") as file,
    ):
        yield NewVideo(path, extractors, file, speech)


class NewVideo:
    def __init__(
        self, path: Path, extractors: Extractors, file: h5py.File, speech: list[Segment] | None
    ) -> None:
        self.path, self._with, self._file = path, extractors, file
        self.duration, self.speech, self.listens = 0.0, speech or [], extractors.listens
        if frames := extractors.frames:
            video = SampledVideo(path, frames.fps, frames.short_side)
            append_frames(file, progress(video, "frames"), frames.fps, frames.jpeg_quality)
            self.duration, self._times = video.duration, file["times"][:]
        elif extractors.dense:
            self.duration = self._measure()
        if extractors.motion:
            windows = Windows(path, frames.fps, extractors.follow.frames)
            write_motion(file.create_group("motion"), windows, extractors.follow)
        if extractors.listens and speech is None:
            self._listen()
        self.duration = self.duration or self._measure()

    def cut(self, spans: Sequence[Span]) -> None:
        """Name the clips that will be asked for. Dense frames are sampled for all in one pass."""
        if self._with.dense and spans:
            sample_clips(
                self._file.create_group("dense"), self.path, self.duration, spans, **self._with.dense
            )

    def video_tokens(self, span: Span, limit: int) -> Array:
        """TextKG's: appearance, and motion beside it."""
        steps = self._steps(span, self._with.appearance.frames_per_video)
        steps = steps[evenly(len(steps), limit)]
        features = self._appearance(steps)
        if not self._with.motion:
            return features
        motion = self._file["motion/features"]
        return np.hstack([features, [motion[min(step, len(motion) - 1)] for step in steps]])

    def cat_clip(self, span: Span, frames: int, hidden: Box | None = None) -> Array:
        """What CAT's backbone reads: pixels or features."""
        if self._with.dense:
            pictures = dense_pictures(self._file["dense"], *span)
            return crop(cover(pictures, hidden), self._with.dense["size"], CENTRE)
        kept = self._steps(span, self._with.appearance.frames_per_video)
        steps, places = np.unique(kept[middles(len(kept), frames)], return_inverse=True)
        return self._appearance(steps, hidden)[places]

    def detections(self, span: Span, limit: int) -> list[Detections]:
        """Of at most `limit` frames."""
        steps = self._steps(span, self._with.regions.frames_per_video)
        batches = frame_batches(self._file, steps[evenly(len(steps), limit)], regions.BATCH)
        return [frame for batch in batches for frame in self._with.detect(batch)]

    def nouns(self, span: Span, limit: int) -> list[str]:
        start, end = span[0] or 0, np.inf if span[1] is None else span[1]
        inside = [noun for time, noun in self._nouns if start <= time < end]
        return [inside[index] for index in evenly(len(inside), limit)]

    @cached_property
    def _nouns(self) -> list[tuple[float, str]]:
        return spoken_nouns(self.speech)

    def _steps(self, span: Span, most: int | None) -> Array:
        steps = within(self._times, *span)
        return steps[evenly(len(steps), most)]

    def _appearance(self, steps: Array, hidden: Box | None = None) -> Array:
        batches = frame_batches(self._file, steps, appearance.BATCH)
        return np.concatenate([self._with.embed(cover(batch, hidden)) for batch in batches])

    def _measure(self) -> float:
        return SampledVideo(self.path, 1, 1).measure()

    def _listen(self) -> None:
        try:
            self.speech, seconds = self._with.listen(self.path)
        except BadVideo as error:
            if not self.duration:  # the model reads nothing else
                raise
            log.warning("warning: captioning without speech, since %s", error)
        else:
            self.duration = self.duration or seconds


def cover(pictures: list[Image.Image], box: Box | None) -> list[Image.Image]:
    if box is None:
        return pictures
    for picture in pictures:
        left, top, right, bottom = np.multiply(box, picture.size * 2).round().astype(int).tolist()
        picture.paste("black", (left, top, right, bottom))
    return pictures
