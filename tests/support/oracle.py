"""The `ffmpeg` program, as the maker of test files and the judge of what they hold."""

import shutil
import subprocess

import numpy as np
import pytest

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="install the ffmpeg program")


def ffmpeg(*arguments):
    """Each string is split at its spaces, and a path is left whole."""
    words = [word for own in arguments for word in (own.split() if isinstance(own, str) else [own])]
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", "-filter_threads", "1", *words]
    done = subprocess.run(command, capture_output=True)
    assert not done.returncode, done.stderr.decode()
    return done.stdout


def shown(path, fps):
    """The pictures on screen at 0, 1 / fps, ... seconds."""
    filters = f"fps={fps}:start_time=0:round=up,scale=iw*max(sar\\,1):ih/min(sar\\,1)"
    data = ffmpeg("-threads 1 -i", path, f"-vf {filters} -pix_fmt rgb24 -c:v ppm -f image2pipe -")
    header = b"\n".join(data.split(b"\n", 3)[:3])
    width, height = map(int, header.split()[1:3])
    pictures = np.frombuffer(data, np.uint8).reshape(-1, len(header) + 1 + 3 * width * height)
    return pictures[:, len(header) + 1 :].reshape(-1, height, width, 3)


def heard(path):
    return np.frombuffer(ffmpeg("-i", path, "-ac 1 -ar 16000 -f s16le -"), np.int16) / 2**15
