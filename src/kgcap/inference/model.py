"""Any captioner on a video file: the object behind `kgcap.load_model` and `kgcap caption`."""

import math
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from pathlib import Path

from pydantic import ValidationError

from kgcap.config.schema import Decoding
from kgcap.data.media.container import BadVideo
from kgcap.errors import KgcapError
from kgcap.extract.weights.revisions import using
from kgcap.inference.caption import Caption
from kgcap.inference.cutting import Time, checked_segments, checked_window, usual_window, windows
from kgcap.inference.folder import Folder, fitting
from kgcap.inference.new_video import open_new_video
from kgcap.inference.published import Published
from kgcap.inference.reader import Reader
from kgcap.inference.transcripts import Given, given_speech
from kgcap.store.spans import Span
from kgcap.utils.progress import progress

Place = str | os.PathLike[str]
Clips = list[Span] | float | None  # segments, the seconds of a window, or the model's own way


class Model:
    """Of its methods, only `caption` is public."""

    def __init__(self, folder: Place | None = None, vlm: Place | None = None) -> None:
        if folder is not None and vlm is not None:
            raise KgcapError("Give a trained model's folder or a video-language model, not both.")
        with fitting(Path(folder)) if folder is not None else nullcontext():
            # Some files are read later, maybe from another folder.
            self._folder = Published(vlm) if folder is None else Folder(Path(folder).absolute())
            with using(self._folder.revisions):
                self._read = Reader(self._folder)
        self._folder.weights.clear()

    def caption(
        self,
        video: Place,
        *,
        segments: Iterable[Sequence[Time]] | None = None,
        window: float | None = None,
        transcripts: Place | None = None,
        beam: int | None = None,
        explain: bool = False,
    ) -> list[Caption]:
        """A caption for each clip of a video, in order of time.

        The clips are the `segments`, as pairs of start and end, or consecutive windows of `window` seconds
        (`math.inf` for the whole video). With neither, a short video is one clip, and a long one is cut like
        the training clips. `transcripts` replace speech recognition. A `beam` replaces the run's decoding.
        `explain` adds each word's probability, and the input that it rests on.
        """
        if segments is not None and window is not None:
            raise KgcapError("Give segments or a window, not both.")
        clips: Clips = None if window is None else checked_window(window)
        clips = clips if segments is None else checked_segments(segments)
        speech = self.speech([Path(video)], transcripts).get(Path(video))
        return list(self.stream(Path(video), clips, speech, self.decoding(beam, explain), _raise))

    def decoding(self, beam: int | None, explain: bool) -> Decoding:
        usual = self._folder.decoding.model_copy(update={"explain": explain})
        try:
            return (
                usual
                if beam is None
                else Decoding.model_validate(usual.model_dump() | {"beam": beam, "ranker": "likelihood"})
            )
        except ValidationError as error:
            raise KgcapError(f"Correct the beam, {beam!r}: {error.errors()[0]['msg']}.") from None

    def speech(self, videos: Sequence[Path], transcripts: Place | None) -> Mapping[Path, Given]:
        """Empty where it is left to the recogniser."""
        extractors, folder = self._read.extractors, self._folder.path
        if transcripts is None and extractors.imports_speech:
            raise KgcapError(f"{folder} was trained on imported transcripts. Give some with --transcripts.")
        if transcripts is not None and not extractors.listens:
            raise KgcapError(f"{folder} reads no speech. Leave the transcripts out.")
        return (
            {} if transcripts is None else given_speech(videos, Path(transcripts), extractors.speech.language)
        )

    def stream(
        self,
        video: Path,
        clips: Clips,
        speech: Given | None,
        decoding: Decoding,
        complain: Callable[[BadVideo], None],
    ) -> Iterator[Caption]:
        """Each caption as soon as it is made. A segment past the end goes to `complain`; the others go on."""
        with closing(self._captions(video, clips, speech, decoding, complain)) as captions:
            while True:
                # Any clip may be the first to need a hub model, and between two the caller may use another.
                with using(self._folder.revisions):
                    caption = next(captions, None)
                if caption is None:
                    return
                yield caption

    def _captions(
        self,
        video: Path,
        clips: Clips,
        speech: Given | None,
        decoding: Decoding,
        complain: Callable[[BadVideo], None],
    ) -> Generator[Caption, None, None]:
        if isinstance(speech, str):
            raise BadVideo(speech)
        if speech is None and not self._folder.needs_speech:
            speech = []
        (before, after), given = (
            self._read.captioner.limits.speech_around,
            clips if isinstance(clips, list) else [],
        )
        needed = [((start or 0) - before, (end or math.inf) + after) for start, end in given]
        with open_new_video(video, self._read.extractors, speech, needed) as new_video:
            duration = new_video.duration
            if not isinstance(clips, list):
                clips = windows(
                    duration, clips or usual_window(duration, self._folder.description["clip_seconds"])
                )
            if speech and not any(part.end for part in speech) and any(map(any, clips)):
                raise BadVideo(
                    f"The transcript of {video} has no times. Give subtitles, or caption it whole."
                )
            for start, _ in clips:
                if start and start >= duration:
                    late = f"{video} ends at {duration:.1f} s, before the segment at {start:g} s."
                    complain(BadVideo(f"{late} Correct its times."))
            spans = [span for span in clips if (span[0] or 0) < duration]
            new_video.cut(spans)
            for start, end in progress(spans, "clips"):
                found = self._read(new_video, (start, end), decoding)
                yield Caption(start or 0.0, round(min(end or duration, duration), 3), **found)


def _raise(error: BadVideo) -> None:
    raise error
