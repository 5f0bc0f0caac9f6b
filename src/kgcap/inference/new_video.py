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

from kgcap.config.schema import Frames
from kgcap.data.alignment import spoken, within
from kgcap.data.arrays import Array, read_rows
from kgcap.data.clip_frames import dense_pictures
from kgcap.data.clip_inputs import Regions, mean_picture
from kgcap.data.media.container import BadVideo
from kgcap.data.media.dense import sample_clips
from kgcap.data.media.excerpts import Stretch, excerpted_length, stretches
from kgcap.data.media.video import SampledVideo
from kgcap.extract.appearance import stage as appearance
from kgcap.extract.motion.stage import write_motion
from kgcap.extract.motion.windows import Windows
from kgcap.extract.new_input import write_timeline
from kgcap.extract.regions import stage as regions
from kgcap.inference.extractors import Extractors
from kgcap.knowledge.retrieval import Query, heard_elsewhere
from kgcap.store.clips import Clip
from kgcap.store.files import writing
from kgcap.store.frames import append_frames, append_jpegs, frame_batches
from kgcap.store.knowledge import Retrieved
from kgcap.store.memory import Recalled
from kgcap.store.regions import Detections
from kgcap.store.spans import Span
from kgcap.store.transcripts import Segment
from kgcap.utils.progress import progress
from kgcap.utils.spacing import evenly

Box = Sequence[float]  # left, top, right and bottom, as shares of the upright frame

log = logging.getLogger(__name__)


@contextmanager
def open_new_video(
    path: Path, extractors: Extractors, speech: list[Segment] | None = None, needed: Sequence[Stretch] = ()
) -> Iterator["NewVideo"]:
    """`speech` takes the place of the recogniser's. The file has no name, so a kill leaves nothing behind.

    If `needed` names all the stretches that will be asked about, the rest may stay unread.
    """
    with (
        writing(f"the temporary folder {tempfile.gettempdir()} (TMPDIR names another)"),
        tempfile.TemporaryFile() as scratch,
        h5py.File(scratch, "w") as file,
    ):
        yield NewVideo(path, extractors, file, speech, needed)


class NewVideo:
    """A `Source` of clips."""

    hidden: Box | None = None  # blacked out in each frame that appearance or a backbone reads

    def __init__(
        self,
        path: Path,
        extractors: Extractors,
        file: h5py.File,
        speech: list[Segment] | None,
        needed: Sequence[Stretch],
    ) -> None:
        self.path, self._with, self._file = path, extractors, file
        self._speech = speech or []
        self._embedded: tuple[object, dict[int, Array]] = None, {}
        length = excerpted_length(path, needed) if needed and not extractors.reads_whole_videos else 0
        self.duration, self._needed = length, needed if length else ()
        if (frames := extractors.frames) and length:
            self._sample_needed(frames)
        elif frames:
            video = SampledVideo(path, frames.fps, frames.short_side)
            append_frames(
                file, progress(video, "frames"), frames.fps, frames.jpeg_quality, frames.full_colour
            )
            self.duration, self._times = video.duration, file["times"][:]
        elif extractors.dense or extractors.new:
            self.duration = self._measure()
        if extractors.motion:
            windows = Windows(path, frames.fps, extractors.follow.frames)
            write_motion(file.create_group("motion"), windows, extractors.follow)
        for name, extractor in extractors.extract_new.items():
            write_timeline(file.create_group(f"new/{name}"), name, extractor, path)
        if extractors.listens and speech is None:
            self._listen()
        self.duration = self.duration or self._measure()

    def cut(self, spans: Sequence[Span]) -> None:
        """Name the clips that will be asked for. Dense frames are sampled for all in one pass."""
        if self._with.dense and spans:
            sample_clips(
                self._file.create_group("dense"), self.path, self.duration, spans, **self._with.dense
            )

    def clip(self, span: Span) -> Clip:
        return Clip("", str(self.path), span[0], span[1], None, ())

    def steps(self, timeline: str, clip: Clip) -> Array:
        if timeline == "appearance":
            return self._frames(clip, self._with.appearance.frames_per_video)
        return within(self._file[f"new/{timeline}/times"][:], clip.start, clip.end)

    def features(self, timeline: str, clip: Clip, steps: Array) -> Array:
        if timeline != "appearance":
            return read_rows(self._file[f"new/{timeline}/features"], steps)
        if self._embedded[0] != (clip, self.hidden):  # the memory asks for the same clip's frames again
            self._embedded = (clip, self.hidden), {}
        known = self._embedded[1]
        new = np.setdiff1d(steps, list(known))
        batches = frame_batches(self._file, new, appearance.BATCH) if len(new) else []
        rows = (row for batch in batches for row in self._with.embed(cover(batch, self.hidden)))
        known.update(zip(new.tolist(), rows, strict=True))
        return np.stack([known[step] for step in steps.tolist()])

    def motion(self, clip: Clip, steps: Array) -> Array:
        motion = self._file["motion/features"]
        return read_rows(motion, steps.clip(max=len(motion) - 1))

    def dense_frames(self, clip: Clip) -> list[Image.Image]:
        return cover(dense_pictures(self._file["dense"], clip.start, clip.end), self.hidden)

    def regions(self, clip: Clip, frames: int | None) -> Regions:
        if self._with.regions.backend == "spoken":
            start, end = clip.start or 0, np.inf if clip.end is None else clip.end
            inside = [noun for time, noun in self._nouns if start <= time < end]
            nouns = [inside[index] for index in evenly(len(inside), frames)]
            return Regions(np.zeros((len(nouns), 0), np.float32), nouns, np.ones(len(nouns), np.float32))
        found = [self._with.parsers(self, clip)] if self._with.parsers else self._detect(clip, frames)
        return Regions(
            np.concatenate([frame.features for frame in found]),
            [label for frame in found for label in frame.labels],
            np.concatenate([frame.scores for frame in found]),
        )

    def speech(self, clip: Clip) -> str:
        return spoken(self._speech, clip.start, clip.end)

    def knowledge(self, clip: Clip, regions: Regions) -> Retrieved:
        """Ranked by the speech even if the captioner does not read that."""
        settings, said = self._with.retrieval, self.speech(clip)
        picture = mean_picture(self, clip) if settings.by_frames else None
        heard = heard_elsewhere(self._speech, said) if settings.by_video else frozenset()
        return next(self._with.retrieve([Query(list(regions.objects()), said, picture, heard)]))

    def memory(self, clip: Clip) -> Recalled:
        return self._with.recall(mean_picture(self, clip)[None], [self._remembered])[0]

    def concepts(self, clip: Clip) -> Sequence[str]:
        return []

    def _detect(self, clip: Clip, frames: int | None) -> list[Detections]:
        steps = self._frames(clip, self._with.regions.frames_per_video)
        batches = frame_batches(self._file, steps[evenly(len(steps), frames)], regions.BATCH)
        return [frame for batch in batches for frame in self._with.detect(batch)]

    @cached_property
    def _remembered(self) -> list[int]:
        return self._with.recall.rows_of(self.path.absolute())

    @cached_property
    def _nouns(self) -> list[tuple[float, str]]:
        from kgcap.knowledge.spoken_objects import spoken_nouns  # takes seconds

        return spoken_nouns(self._speech)

    def _frames(self, clip: Clip, most: int | None) -> Array:
        steps = within(self._times, clip.start, clip.end)
        return steps[evenly(len(steps), most)]

    def _sample_needed(self, frames: Frames) -> None:
        video, times = SampledVideo(self.path, frames.fps, frames.short_side), []

        def pictures() -> Iterator[Image.Image]:
            # A clip that falls between two frames takes the closer.
            for stretch in stretches(self._needed, 2 / frames.fps, self.duration):
                for time, picture in video.between(*stretch):
                    times.append(time)
                    yield picture

        append_jpegs(self._file, progress(pictures(), "frames"), frames.jpeg_quality, frames.full_colour)
        self._times = np.array(times)

    def _measure(self) -> float:
        return SampledVideo(self.path, 1, 1).measure()

    def _listen(self) -> None:
        try:
            if self._needed:
                self._speech, seconds = self._with.listen.around(self.path, self._needed, self.duration), 0.0
            else:
                self._speech, seconds = self._with.listen(self.path)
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
