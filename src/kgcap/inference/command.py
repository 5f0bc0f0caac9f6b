"""One call of `kgcap caption`: every video in turn, whatever becomes of the others."""

import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kgcap.data.media.container import BadVideo
from kgcap.data.media.excerpts import excerpted_length
from kgcap.data.media.video import refuse_too_long
from kgcap.errors import KgcapError
from kgcap.inference import batch, cutting, outputs
from kgcap.inference.caption import Caption
from kgcap.inference.formats import WRITERS, one_line


class Command:
    def __init__(self, asked: Namespace) -> None:
        """What needs no model is checked here, so that a slip of the hand costs no wait."""
        self.failed, self._asked, self._made = False, asked, 0
        self._stop: BaseException | None = None  # what ends the command, once the finished captions are saved
        self._format = asked.format or outputs.format_of(asked.output)
        clips: Any = None if asked.window is None else cutting.checked_window(asked.window)
        clips = cutting.checked_segments(asked.segment) if asked.segment else clips
        self._videos = batch.gather(asked.videos, self._complain)
        self._clips: dict[Path, Any] = dict.fromkeys(self._videos, clips)
        if asked.segments and self._videos:
            self._clips = batch.segments_by_video(asked.segments, self._videos, asked.videos, self._complain)
        self._groups = self._free_outputs() if self._clips else {}

    def run(self) -> None:
        if not self._groups:
            return
        if len(self._videos) == 1:  # before the wait for the model
            clips = self._clips[video := self._videos[0]]
            if not (isinstance(clips, list) and excerpted_length(video, clips)):
                refuse_too_long(video)
        from kgcap.inference.model import Model

        self._model = Model(self._asked.model, self._asked.vlm)
        self._decoding = self._model.decoding(self._asked.beam, self._asked.explain)
        self._speech = self._model.speech(self._videos, self._asked.transcripts)
        for file, videos in self._groups.items():
            pieces = WRITERS[self._format](self._captions(videos), self._asked.explain)
            try:
                outputs.write(pieces, file, lambda: (self._made, self._stop is not None))
            except KgcapError as error:
                self._complain(error)
            if self._stop:
                raise self._stop

    def _free_outputs(self) -> dict[Path | None, list[Path]]:
        """Each file that may be written, with its videos."""
        asked, groups = self._asked, defaultdict(list)
        files = outputs.files_for(self._videos, asked.videos, asked.output, self._format)
        for video in self._clips:
            groups[files[video]].append(video)
        inputs = {
            path.resolve()
            for path in (*filter(Path.exists, self._videos), asked.segments, asked.transcripts)
            if path
        }
        for file, videos in list(groups.items()):
            if self._format in outputs.SUBTITLES and len(videos) > 1:
                raise KgcapError(
                    f"One subtitle file cannot hold {len(videos)} videos. Give --output a folder."
                )
            try:
                outputs.check_free(file, inputs, asked.overwrite)
            except KgcapError as error:
                self._complain(error)
                del groups[file]
        return groups

    def _captions(self, videos: list[Path]) -> Iterator[tuple[Path, Caption]]:
        self._made = 0
        for video in videos:
            try:
                clips, speech = self._clips[video], self._speech.get(video)
                for caption in self._model.stream(video, clips, speech, self._decoding, self._complain):
                    self._made += 1
                    yield video, caption
            except BadVideo as error:
                self._complain(error)
            except (Exception, KeyboardInterrupt) as error:
                self._stop = error
                return

    def _complain(self, problem: object) -> None:
        print(f"error: {one_line(str(problem))}", file=sys.stderr)
        self.failed = True
