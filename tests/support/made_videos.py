"""Small video files whose content tells the time."""

from fractions import Fraction

import av
import numpy as np


def grey(level, size=(64, 48)):
    return np.full((size[1], size[0], 3), level, np.uint8)


def tone(seconds, hertz=440, rate=16_000):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate)).astype(np.float32)


def write_video(
    path, frames, sound=None, sound_start=0.0, rate=16_000, layout="mono", options=None, prepare=None
):
    """`frames` are (seconds, picture) pairs."""
    with av.open(str(path), "w", options=options or {}) as container:
        if frames:
            video = container.add_stream("libx264", rate=10, options={"crf": "10", "bf": "0"})
            video.height, video.width = frames[0][1].shape[:2]
            video.codec_context.thread_count = 2  # or the pictures would depend on the machine's cores
            video.codec_context.time_base = Fraction(1, 1000)
            if prepare:
                prepare(video)
        if sound is not None:
            audio = container.add_stream("aac", rate=rate, layout=layout)
        for seconds, picture in frames:
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = round(seconds * 1000), Fraction(1, 1000)
            container.mux(video.encode(frame))
        if frames:
            container.mux(video.encode())
        if sound is not None:
            channels = np.tile(sound, (av.AudioLayout(layout).nb_channels, 1))
            frame = av.AudioFrame.from_ndarray(channels, format="fltp", layout=layout)
            frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(sound_start * rate)
            container.mux([*audio.encode(frame), *audio.encode()])
    return path


def clock(times, start=0.0):
    """Frames whose grey level is 50 times their time."""
    return [(start + time, grey(round(50 * time))) for time in times]


def tenths(seconds):
    return [step / 10 for step in range(round(10 * seconds))]
