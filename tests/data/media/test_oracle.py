"""kgcap sees what the `ffmpeg` program shows, in files of many containers, codecs, flags and clocks."""

import os
import struct
from random import Random

import numpy as np
import pytest
from oracle import ffmpeg, needs_ffmpeg, shown

from kgcap.data.media.container import TooLong
from kgcap.data.media.video import SampledVideo

pytestmark = needs_ffmpeg

SEEDS = range(200 if os.environ.get("KGCAP_LONG_TESTS") else 20)
FPS = 3  # so that most moments fall well inside a frame
H264, HEVC = "libx264 -bf 2", "libx265 -x265-params log-level=none:pools=none"
CODECS = {
    "mp4": [H264, HEVC, "mpeg4 -bf 2", "libx264 -pix_fmt yuv444p10le"],
    "mov": [H264, "mjpeg -pix_fmt yuvj420p", "prores -pix_fmt yuv422p10le", "png -pix_fmt rgb24"],
    "mkv": [H264, HEVC, "ffv1", "libvpx-vp9"],
    "ts": [H264, "mpeg2video -bf 2", HEVC],
    "webm": ["libvpx", "libvpx-vp9"],
    "avi": [H264, "mpeg4 -bf 2", "mjpeg -pix_fmt yuvj420p"],
    "wmv": ["wmv2", H264],
    "flv": [H264, "flv"],
    "mpg": ["mpeg2video -bf 2"],
    "gif": ["gif -pix_fmt rgb8"],
}
TURNS = [(1, 0, 0, 1), (0, 1, -1, 0), (-1, 0, 0, -1), (0, -1, 1, 0)]
MIRRORS = [(-1, 0, 0, 1), (1, 0, 0, -1), (0, 1, 1, 0), (0, -1, -1, 0)]


def source(seconds=2, size="64x48", rate=10, first=0):
    """No two frames are alike, and none is like its mirror image."""
    planes = f"r='255*X/W':g='200*lt(Y,H/4)':b='mod(90*(N+{first}),251)'"
    return f"-f lavfi -i color=s={size}:r={rate}:d={seconds},format=gbrp,geq={planes},format=yuv420p"


def set_matrix(path, a, b, c, d):
    content = bytearray(path.read_bytes())
    numbers = [round(own * 2**16) for own in (a, b, 0, c, d, 0, 0, 0)]
    struct.pack_into(">9i", content, content.rindex(b"tkhd") + 44, *numbers, 2**30)
    path.write_bytes(content)


def assert_as_shown(path, seconds):
    video, expected = SampledVideo(path, FPS, 320), shown(path, FPS)
    pictures = np.array(list(video), int)
    assert video.duration == pytest.approx(seconds, abs=0.25)
    assert pictures.shape[1:] == expected.shape[1:]
    assert abs(len(pictures) - len(expected)) <= 1  # the last frame's length can be a guess
    errors = [np.abs(one - other).mean() for one, other in zip(pictures, expected, strict=False)]
    assert max(errors) < 4, np.round(errors)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_seeded_file(tmp_path, seed):
    random, suffix = Random(seed), list(CODECS)[seed % len(CODECS)]
    path, codec = tmp_path / f"a.{suffix}", random.choice(CODECS[suffix])
    options = ["-threads 1 -q:v 2 -c:v", codec]
    if suffix not in ("avi", "wmv", "gif"):
        options.append(f"-output_ts_offset {random.choice([0, 0, 7, 100_000 if suffix == 'mkv' else 5000])}")
    if suffix in ("mp4", "mov", "mkv", "ts") and "png" not in codec:
        options.append(f"-colorspace {random.choice([1, 2, 5, 7, 8, 9, 10, 14]) if '26' in codec else 1}")
        options.append(f"-color_range {random.choice(['tv', 'pc']) if codec == H264 else 0}")
    if suffix in ("mp4", "mkv", "webm") and random.random() < 0.5:
        options.append("-vf select='not(between(n,4,11))' -vsync vfr")
    elif suffix in ("mov", "mkv", "ts") and random.random() < 0.5:
        options.append("-aspect 8:3")
    ffmpeg(source(rate=25 if suffix == "mpg" else 10), *options, path)
    if suffix in ("mp4", "mov"):
        set_matrix(path, *random.choice(TURNS + MIRRORS))
    assert_as_shown(path, 2)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    ffmpeg(source(), "-threads 1 -c:v", H264, path := tmp_path_factory.mktemp("clip") / "clip.mp4")
    return path


@pytest.mark.parametrize("matrix", [*MIRRORS, (0.866, 0.5, -0.5, 0.866), (0.001, 1, -1, 0.001)])
def test_the_whole_display_matrix(clip, tmp_path, matrix):
    (path := tmp_path / "a.mp4").write_bytes(clip.read_bytes())
    set_matrix(path, *matrix)
    picture, expected = np.array(next(iter(SampledVideo(path, 1, 320))), int), shown(path, 1)[0]
    assert np.median(np.abs(picture - expected).max(axis=2)) < 6


@pytest.mark.parametrize(
    ("size", "flags"),
    [("32x32", "default 0"), ("96x64", "0 default"), ("32x32", "0 0"), ("96x64", "default default")],
)
def test_the_choice_of_stream(clip, tmp_path, size, flags):
    first, second = flags.split()
    inputs = source(size=size, first=1), "-i", clip, "-map 0 -map 1 -threads 1"
    ffmpeg(*inputs, f"-disposition:0 {first} -disposition:1 {second}", path := tmp_path / "a.mkv")
    assert_as_shown(path, 2)


@pytest.mark.parametrize("suffix", ["avi", "mp4"])
def test_frames_whose_times_are_in_decoding_order(clip, tmp_path, suffix):
    ffmpeg(
        "-i", clip, "-c copy -bsf:v setts=pts=DTS-STARTDTS:dts=DTS-STARTDTS", path := tmp_path / f"a.{suffix}"
    )
    assert_as_shown(path, 2)


@pytest.mark.parametrize("suffix", ["mkv", "mov"])
def test_a_large_cover_without_its_flag_is_passed_over(clip, tmp_path, suffix):
    cover = "-f lavfi -i color=s=320x320:d=0.04 -i", clip, "-map 0 -map 1 -c:0 mjpeg -c:1 copy"
    ffmpeg(*cover, "-disposition:0 default -disposition:1 0", path := tmp_path / f"a.{suffix}")
    assert np.array_equal(*(list(SampledVideo(own, FPS, 320)) for own in (path, clip)))


@pytest.mark.parametrize(
    ("starts", "seconds"),
    [
        ([10, 600], 4),
        ([600, 10, 90_000], 6),
        ([10, 11.5], 4),
        ([10, 15], 7),  # a gap, and no jump
        ([95_441], 2),  # its 33 bits run over
    ],
)
def test_joined_recordings(clip, tmp_path, starts, seconds):
    parts = [tmp_path / f"{start}.ts" for start in starts]
    outputs = [
        (f"-c copy -output_ts_offset {start}", part) for start, part in zip(starts, parts, strict=True)
    ]
    ffmpeg("-i", clip, *(word for output in outputs for word in output))
    (path := tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert_as_shown(path, seconds)


def test_joined_recordings_whose_frames_lack_times(tmp_path):
    parts = [tmp_path / "early.mpg", tmp_path / "late.mpg"]
    ffmpeg(source(rate=25), "-q:v 2", parts[0], "-q:v 2 -output_ts_offset 600", parts[1])
    (path := tmp_path / "joined.mpg").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert_as_shown(path, 4)


@pytest.mark.parametrize(
    ("transfer", "primaries"),
    [("smpte2084", "bt2020"), ("arib-std-b67", "bt2020"), ("smpte2084", "smpte432")],
)
def test_hdr_looks_like_its_ordinary_original(tmp_path, transfer, primaries):
    colours = "-f lavfi -i color=s=64x48:d=0.04,format=gbrp,geq=r='40+2*X':g='60+2*Y':b='170-X'"
    convert = f"zscale=tin=bt709:pin=bt709:t={transfer}:p={primaries}:m=bt2020nc:npl=203,format=yuv444p10le"
    plain, bright = tmp_path / "plain.png", tmp_path / "bright.mkv"
    tags = f"-color_trc {transfer} -color_primaries {primaries} -colorspace bt2020nc"
    ffmpeg(colours, plain, f"-vf {convert} {tags} -c:v ffv1", bright)
    one, other = (np.array(next(iter(SampledVideo(path, 1, 320))), int) for path in (plain, bright))
    assert np.abs(one - other).mean() < 6


def test_a_bare_stream_that_is_too_long_gives_no_picture_first(tmp_path):
    ffmpeg("-f lavfi -i color=s=16x16:r=1/600:d=90000", path := tmp_path / "a.h264")
    with pytest.raises(TooLong):
        next(iter(SampledVideo(path, 1, 16)))
