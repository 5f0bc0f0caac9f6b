"""A video's sound as a stream of mono samples on the video's own clock."""

import logging
import os
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from kgcap.data.media import channels
from kgcap.data.media.clock import Clock
from kgcap.data.media.container import BadVideo, check_length, decode, open_video, origin
from kgcap.data.media.excerpts import jump
from kgcap.data.media.streams import Track, main_sound

SAMPLE_RATE = 16_000
SHORTEST_GAP = SAMPLE_RATE // 10

Samples = NDArray[np.float32]

log = logging.getLogger(__name__)


def read_sound(path: Path, track: Track = None, start: float | None = None) -> Iterator[Samples]:
    """Consecutive pieces of sound from time 0 or `start`, with a late start or a gap filled by silence.

    A video without a sound track yields nothing, and so does a folder of frames.
    """
    if os.path.isdir(path):  # noqa: PTH112 (Path's can raise)
        return
    with open_video(path) as container:
        if (stream := main_sound(container, track)) is None:
            return
        if stream.codec_context is None:
            raise BadVideo("has sound in a codec that PyAV cannot decode. Convert its sound to AAC.")
        index = stream.index
        if start is None:
            Clock(container, stream).run_through()
    with open_video(path) as container:
        try:
            jump(container, container.streams[index], start or 0)
            yield from _on_the_clock(container, container.streams[index], round((start or 0) * SAMPLE_RATE))
        except MemoryError:
            raise
        except av.FFmpegError as error:
            raise BadVideo(
                f"has sound that cannot be decoded ({error.strerror}). Convert its sound to AAC."
            ) from error


def alike(frames: Iterable[av.AudioFrame]) -> Iterator[Iterator[av.AudioFrame]]:
    """A track can change its format on the way."""
    for _, run in groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.sample_rate)):
        yield run


def _on_the_clock(container: InputContainer, stream: av.stream.Stream, first: int) -> Iterator[Samples]:
    """From the sample `first`."""
    clock, zero, position = Clock(container, stream), origin(container), first
    for frame in _resampled(_mixable(_with_times(decode(stream, clock.packets())), container.name)):
        due = position if frame.time is None else round((frame.time - zero) * SAMPLE_RATE)
        check_length(due / SAMPLE_RATE)
        if clock.jumped and position - due >= SHORTEST_GAP:  # recordings overlap a little at each seam
            continue
        early = min(max(first - due, 0), frame.samples) if 0 < first == position else 0
        while due - position >= SHORTEST_GAP:
            silence = np.zeros(min(due - position, SAMPLE_RATE), np.float32)
            position += len(silence)
            yield silence
        position += frame.samples - early
        yield np.divide(frame.to_ndarray()[0, early:], 2**15, dtype=np.float32)


def _with_times(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """A frame without a time follows the one before."""
    due = None
    for frame in frames:
        if frame.pts is None and due is not None:
            frame.pts = round(due)
        if frame.pts is not None and frame.time_base:
            due = frame.pts + frame.samples / frame.sample_rate / float(frame.time_base)
        yield frame


def _mixable(frames: Iterable[av.AudioFrame], name: str) -> Iterator[av.AudioFrame]:
    told = False
    for run in alike(frames):
        first = next(run)
        known = channels.can_be_mixed(first)
        for block in channels.blocks(chain([first], run)):
            if opposed := channels.opposed(block):
                if not told:
                    log.warning("the channels of %s cancel each other, so one side is inverted", name)
                block, told = [channels.inverted(frame, opposed) for frame in block], True
            yield from block if known else map(channels.averaged, block)


def _resampled(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """A resampler serves one input format."""
    for run in alike(frames):
        resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
        for frame in chain(run, [None]):
            yield from resampler.resample(frame)
