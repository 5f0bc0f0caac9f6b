"""A video's sound as a stream of mono samples on the video's own clock."""

from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from kgcap.data.media.container import BadVideo, check_length, decode, open_video, origin

SAMPLE_RATE = 16_000
SHORTEST_GAP = SAMPLE_RATE // 10

Samples = NDArray[np.float32]


def read_sound(path: Path) -> Iterator[Samples]:
    """Consecutive pieces of sound from time 0, with a late start or a gap filled by silence.

    A video without a sound track yields nothing.
    """
    with open_video(path) as container:
        if not container.streams.audio:
            return
        stream = container.streams.audio[0]
        if stream.codec_context is None:
            raise BadVideo("has sound in a codec that PyAV cannot decode. Convert it to AAC.")
        zero, position = origin(container), 0
        for frame in _resampled(decode(container, stream)):
            due = position if frame.time is None else round((frame.time - zero) * SAMPLE_RATE)
            check_length(due / SAMPLE_RATE)
            while due - position >= SHORTEST_GAP:
                silence = np.zeros(min(due - position, SAMPLE_RATE), np.float32)
                position += len(silence)
                yield silence
            position += frame.samples
            yield frame.to_ndarray()[0].astype(np.float32) / 2**15


def _resampled(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """A resampler serves one input format, so a track that changes format gets a new one."""
    for _, alike in groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.sample_rate)):
        resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
        for frame in chain(alike, [None]):
            yield from resampler.resample(frame)
