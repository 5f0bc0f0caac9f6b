"""Files as people really have them. Every good one shows the demo's cat."""

import os
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import cache
from io import BytesIO
from typing import NamedTuple

import av
import numpy as np
from av.stream import Disposition
from made_data import DEMO
from made_videos import tenths, tone, write_video
from PIL import Image

from kgcap.data.media.audio import read_sound
from kgcap.data.media.video import SampledVideo

NAMES = ["a b.mp4", 'it\'s "so".mp4', "{key} $HOME.mp4", "café.mp4", "-x.mp4", "007.mp4", "7.mp4"]


class Good(NamedTuple):
    seconds: float
    speaks: bool = False


GOOD = {
    "no_audio.mp4": Good(1),
    "silence.mp4": Good(1),
    "surround.mp4": Good(1, True),
    "late_audio.mkv": Good(7, True),
    "one_frame.mp4": Good(0.1),
    "variable_rate.mkv": Good(1.5),
    "late_start.ts": Good(1),
    "rotated.mp4": Good(1),
    "resolution_change.ts": Good(2),
    "cover_art.mp4": Good(1),
    "no_duration.webm": Good(1),
    "ten_bit.mp4": Good(1),
    "av1.mkv": Good(1),
}
BAD = {
    "audio_only.mp4": "has no video stream",
    "song_with_cover.mp4": "has no video stream",
    "empty.mp4": "is empty",
    "truncated.mp4": "cut short",
    "truncated.mkv": "is truncated",
    "page.mp4": "is no video",
}


@cache
def cat():
    return np.asarray(next(iter(SampledVideo(DEMO / "videos/cat_zoom.mp4", 1, 240))))


@cache
def voice():
    """It says "The furry cat with green eyes sits quietly." """
    return np.concatenate(list(read_sound(DEMO / "videos/cat_zoom.mp4")))


def still(times, picture=None):
    return [(time, cat() if picture is None else np.ascontiguousarray(picture)) for time in times]


def encode(path, codec, pixels="yuv420p", container_options=None, cover=False, frames=10, sound=False):
    with av.open(str(path), "w", options=container_options or {}) as container:
        if cover:
            art = container.add_stream("mjpeg", rate=1)
            art.width, art.height, art.pix_fmt, art.disposition = 64, 64, "yuvj420p", Disposition.attached_pic
        if frames:
            video = container.add_stream(codec, rate=10)
            (video.height, video.width), video.pix_fmt = cat().shape[:2], pixels
        if sound:
            audio = container.add_stream("aac", rate=16_000, layout="mono")
        if cover:
            jpeg = BytesIO()
            Image.new("RGB", (64, 64), "red").save(jpeg, "JPEG")
            packet = av.Packet(jpeg.getvalue())
            packet.stream, packet.pts, packet.dts, packet.time_base = art, 0, 0, Fraction(1)
            container.mux(packet)
        for number in range(frames):
            frame = av.VideoFrame.from_ndarray(cat(), format="rgb24")
            frame.pts, frame.time_base = number, Fraction(1, 10)
            container.mux(video.encode(frame))
        if frames:
            container.mux(video.encode())
        if sound:
            frame = av.AudioFrame.from_ndarray(tone(1)[None], format="fltp", layout="mono")
            frame.sample_rate, frame.pts = 16_000, 0
            container.mux([*audio.encode(frame), *audio.encode()])


def write_awkward(folder):
    folder.mkdir(parents=True)
    second = still(tenths(1))
    write_video(folder / "no_audio.mp4", second)
    write_video(folder / "silence.mp4", second, np.zeros(16_000, np.float32))
    write_video(folder / "surround.mp4", second, voice(), layout="5.1")
    write_video(folder / "late_audio.mkv", still(tenths(7)), voice(), sound_start=3)
    write_video(folder / "one_frame.mp4", still([0]))
    write_video(folder / "variable_rate.mkv", still([0, 0.1, 0.2, 0.9, 1.3, 1.4]))
    write_video(folder / "late_start.ts", still([100 + time for time in tenths(1)]))
    sideways = still(tenths(1), np.rot90(cat(), -1))
    write_video(folder / "rotated.mp4", sideways, prepare=lambda stream: stream.set_display_rotation(90))
    parts = [
        write_video(folder / "part.ts", frames).read_bytes()
        for frames in (second, still([1 + time for time in tenths(1)], cat()[::2, 40:280:2]))
    ]
    (folder / "part.ts").unlink()
    (folder / "resolution_change.ts").write_bytes(b"".join(parts))
    encode(folder / "cover_art.mp4", "libx264", cover=True)
    encode(folder / "no_duration.webm", "libvpx", container_options={"live": "1"})
    encode(folder / "ten_bit.mp4", "libx264", "yuv420p10le")
    # As root, this encoder leaves its thread at real-time priority, which all later jobs would inherit.
    priority = os.sched_getscheduler(0)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(encode, folder / "av1.mkv", "libsvtav1").result()
    assert os.sched_getscheduler(0) == priority

    write_video(folder / "audio_only.mp4", [], tone(1))
    encode(folder / "song_with_cover.mp4", None, cover=True, frames=0, sound=True)
    (folder / "empty.mp4").touch()
    (folder / "page.mp4").write_text("<html>Sign in to watch this video</html>")
    random = np.random.default_rng(0)
    noise = [(time, random.integers(0, 255, (48, 64, 3), np.uint8)) for time in tenths(6)]
    for name in "truncated.mp4", "truncated.mkv":
        whole = write_video(folder / name, noise).read_bytes()
        (folder / name).write_bytes(whole[: len(whole) // 2])

    for name in [*NAMES, "monday/clip.mp4", "tuesday/clip.mp4"]:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes((folder / "one_frame.mp4").read_bytes())
    return folder
