"""The masking stage of TextKG's Figure 3: transcripts with a share of their words taken out."""

import logging
import zlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from kgcap.config.schema import Masking
from kgcap.store.status import read_status, write_status
from kgcap.store.transcripts import Segment, read_transcripts, write_transcripts

log = logging.getLogger(__name__)


def mask(video: str, segments: Sequence[Segment], settings: Masking) -> Iterator[Segment]:
    """A gap ends a segment, so the words left keep their times and form no phrase that was not said.

    A word's draw does not depend on the share, so what is masked at one share is masked at every higher one.
    """
    random = np.random.default_rng([settings.seed, zlib.crc32(video.encode())])
    for segment in segments:
        words = segment.text.split()
        kept = random.random(len(words)) >= settings.share
        edges = np.linspace(segment.start, segment.end, len(words) + 1).tolist()
        for heard, group in groupby(range(len(words)), kept.__getitem__):
            places = list(group)
            first, last = places[0], places[-1] + 1
            if heard:
                yield Segment(edges[first], edges[last], " ".join(words[first:last]))


def mask_transcripts(transcripts: Path, settings: Masking, output: Path) -> None:
    """The shard's status is copied, since readers look for it beside the transcripts."""
    speech = read_transcripts([transcripts])
    masked = {video: list(mask(video, segments, settings)) for video, segments in speech.items()}
    write_transcripts(output, settings.model_dump(), masked)
    status = read_status([transcripts.with_suffix(".json")])
    write_status(output.with_suffix(".json"), settings.model_dump(), status)
    before, after = (
        sum(len(segment.text.split()) for segments in videos.values() for segment in segments)
        for videos in (speech, masked)
    )
    log.info("%d of %d words are left", after, before)
