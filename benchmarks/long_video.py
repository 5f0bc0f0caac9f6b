"""Peak memory of `kgcap caption` on a twelve-minute and a two-hour video, which may differ by 1.5 times.

Both repeat the demo's clips, with their speech.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from itertools import cycle
from pathlib import Path

import av
import numpy as np

from kgcap.data.media.audio import SAMPLE_RATE, read_sound
from kgcap.data.media.video import SampledVideo
from kgcap.utils.home import RESOURCES

FPS, TARGET = 12, 1.5


def write_minute(path: Path, seconds: int = 60) -> None:
    with av.open(str(path), "w") as file:
        video = file.add_stream("libx264", rate=FPS, options={"bf": "0"})
        video.width, video.height = 320, 240
        audio, frames = file.add_stream("pcm_s16le", rate=SAMPLE_RATE, layout="mono"), 0
        for clip in cycle(sorted((RESOURCES / "demo/videos").iterdir())):
            pictures = list(SampledVideo(clip, FPS, 240))[: seconds * FPS - frames]
            if not pictures:
                break
            first, last = (count * SAMPLE_RATE // FPS for count in (frames, frames + len(pictures)))
            samples = np.concatenate([*read_sound(clip), np.zeros(last - first)])[: last - first]
            sound = av.AudioFrame.from_ndarray((samples * 32767).astype(np.int16)[None], "s16", "mono")
            sound.sample_rate, sound.pts = SAMPLE_RATE, first
            file.mux(audio.encode(sound))
            for picture in pictures:
                frame = av.VideoFrame.from_image(picture)
                frame.pts, frame.time_base, frames = frames, Fraction(1, FPS), frames + 1
                file.mux(video.encode(frame))
        file.mux(video.encode())


def repeat(minute: Path, times: int, path: Path) -> None:
    with av.open(str(path), "w") as file:
        with av.open(str(minute)) as source:
            streams = [file.add_stream_from_template(stream) for stream in source.streams]
        for number in range(times):
            with av.open(str(minute)) as source:
                for packet in source.demux():
                    if packet.size:
                        packet.pts = packet.dts = packet.pts + round(60 * number / packet.time_base)
                        packet.stream = streams[packet.stream.index]
                        file.mux(packet)


def measure(video: Path, options: list[str]) -> int:
    output, began = video.with_suffix(".json"), time.monotonic()
    command = [sys.executable, "-m", "kgcap", "caption", str(video), "-o", str(output), *options]
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        sys.exit("kgcap caption failed")
    clips = json.loads(output.read_text())
    print(
        f"{clips[-1]['end'] / 60:5.0f} min, {len(clips):5} captions, {time.monotonic() - began:5.0f} s, "
        f"peak {usage.ru_maxrss / 1024:5.0f} MiB",
        flush=True,
    )
    return usage.ru_maxrss


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options, such as --model, are passed on."
    )
    parser.add_argument("--minutes", type=int, nargs=2, default=[12, 120])
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        write_minute(minute := Path(folder, "minute.mkv"))
        peaks = []
        for minutes in arguments.minutes:
            repeat(minute, minutes, video := Path(folder, f"{minutes}.mkv"))
            peaks.append(measure(video, options))
    print(f"ratio {peaks[1] / peaks[0]:.2f}; the target is at most {TARGET}")


if __name__ == "__main__":
    main()
