"""Channels that FFmpeg would not mix well: those that cancel, and layouts that it does not know."""

from collections.abc import Iterable, Iterator
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

BLOCK_SECONDS = 2
CANCELLING = 8  # the mix must be this many times as strong with channels inverted; wide stereo is not
SILENCE = 1e-3  # of full scale


def blocks(frames: Iterable[av.AudioFrame]) -> Iterator[list[av.AudioFrame]]:
    """Frames of one format, in runs that are long enough to judge. A short rest joins the last run."""
    held: list[av.AudioFrame] = []
    block: list[av.AudioFrame] = []
    samples = 0
    for frame in frames:
        block.append(frame)
        samples += frame.samples
        if samples >= BLOCK_SECONDS * frame.sample_rate:
            yield from [held] if held else []
            held, block, samples = block, [], 0
    yield from [held + block] if held or block else []


def opposed(block: list[av.AudioFrame]) -> list[int]:
    """The channels that are the inverse of the loudest, if the mix loses nearly all to them."""
    if block[0].layout.nb_channels == 1 or block[0].format.name.startswith("s64"):  # PyAV has no such array
        return []
    sound = _scaled(np.concatenate([_channels(frame) for frame in block], axis=1))
    products = np.cov(sound, bias=True)
    loudest = products.diagonal().argmax()
    signs = np.where(products[loudest] < -(SILENCE**2), -1, 1)
    if signs @ products @ signs > CANCELLING * products.sum() and products[loudest, loudest] > SILENCE**2:
        return [channel for channel, sign in enumerate(signs) if sign < 0]
    return []


def inverted(frame: av.AudioFrame, channels: list[int]) -> av.AudioFrame:
    sound = _scaled(_channels(frame))
    sound[channels] *= -1
    return _like(frame, sound, frame.layout.name)


def averaged(frame: av.AudioFrame) -> av.AudioFrame:
    return _like(frame, _scaled(_channels(frame)).mean(axis=0, keepdims=True), "mono")


def can_be_mixed(frame: av.AudioFrame) -> bool:
    """FFmpeg knows no mix of ambisonics, for example, or of nine unnamed channels."""
    trial = av.AudioFrame(frame.format.name, frame.layout, 1)  # a resampler can alter what it is given
    trial.sample_rate = frame.sample_rate
    try:
        av.AudioResampler("s16", "mono").resample(trial)
    except MemoryError:
        raise
    except av.FFmpegError:
        return False
    return True


def _channels(frame: av.AudioFrame) -> NDArray[Any]:
    """(channels, samples)"""
    sound = frame.to_ndarray()
    return sound if frame.format.is_planar else sound.reshape(-1, frame.layout.nb_channels).T


def _scaled(sound: NDArray[Any]) -> NDArray[np.float32]:
    """From -1 to 1."""
    half = 1 if sound.dtype.kind == "f" else 2 ** (8 * sound.itemsize - 1)
    return sound.astype(np.float32, order="C") / half - (sound.dtype.kind == "u")


def _like(frame: av.AudioFrame, sound: NDArray[np.float32], layout: str) -> av.AudioFrame:
    made = av.AudioFrame.from_ndarray(sound, "fltp", layout)
    made.sample_rate, made.pts, made.time_base = frame.sample_rate, frame.pts, frame.time_base
    return made
