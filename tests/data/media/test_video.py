import errno
import json
import tracemalloc
from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_videos import clock, grey, tenths, tone, write_video

from kgcap.config.schema import Frames
from kgcap.data.media import audio, container, video
from kgcap.data.media.audio import read_sound
from kgcap.data.media.container import BadVideo
from kgcap.data.media.skipped import report_skipped
from kgcap.data.media.stage import sample_frames
from kgcap.data.media.video import SampledVideo
from kgcap.errors import KgcapError
from kgcap.store.arrays import Shards
from kgcap.store.clips import Clip, write_clips
from kgcap.store.frames import frame_batches
from kgcap.utils.memory import explain_memory


def times_shown(path, fps=2):
    return [np.mean(picture) / 50 for picture in SampledVideo(path, fps, 320)]


def noise(seconds):
    random = np.random.default_rng(0)
    return [(time, random.integers(0, 255, (48, 64, 3), np.uint8)) for time in tenths(seconds)]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "mov"])
@pytest.mark.parametrize("start", [0, 7.3])
def test_frames_are_taken_every_half_second_from_the_first(tmp_path, suffix, start):
    path = write_video(tmp_path / f"a.{suffix}", clock(tenths(2.2), start))
    assert times_shown(path) == pytest.approx([0, 0.5, 1, 1.5, 2], abs=0.04)


@given(st.sets(st.integers(1, 39), max_size=12))
def test_a_variable_rate_gives_the_frame_on_screen(tmp_path_factory, moments):
    times = [moment / 10 for moment in sorted({0, 40, *moments})]
    path = write_video(tmp_path_factory.mktemp("rate") / "a.mkv", clock(times))
    expected = [max(time for time in times if time <= step / 2) for step in range(9)]
    assert times_shown(path) == pytest.approx(expected, abs=0.04)


def test_joined_recordings_follow_each_other(tmp_path):
    part = write_video(tmp_path / "part.ts", clock(tenths(2))).read_bytes()
    (tmp_path / "joined.ts").write_bytes(2 * part)
    assert times_shown(tmp_path / "joined.ts") == pytest.approx([0, 0.5, 1, 1.5] * 2, abs=0.04)


def damage(path, kind, packets):
    with av.open(str(path)) as file:
        places = [(packet.pos, packet.size) for packet in file.demux(**{kind: 0}) if packet.size][packets]
    content = bytearray(path.read_bytes())
    for start, size in places:
        content[start : start + size] = b"\xff" * size
    path.write_bytes(content)


@pytest.mark.parametrize("kind", ["video", "audio"])
def test_a_damaged_packet_is_passed_over_but_many_are_not(tmp_path, kind, caplog):
    def read():
        return len(times_shown(path)), round(sum(map(len, read_sound(path))) / 16_000)

    path = write_video(tmp_path / "a.mp4", noise(8), tone(8))
    damage(path, kind, slice(-3, -2))
    assert read() == (16, 8)
    assert "passed over 1 of" in caplog.text
    damage(path, kind, slice(10, 40))
    with pytest.raises(BadVideo, match=f"damaged {kind} packets"):
        read()


def test_a_single_frame_is_one_step(tmp_path):
    assert len(times_shown(write_video(tmp_path / "a.mp4", clock([0])))) == 1


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_rotation_is_applied(tmp_path, degrees):
    picture = grey(0)
    picture[:16, :32] = 255
    path = write_video(
        tmp_path / "a.mp4", [(0, picture)], prepare=lambda stream: stream.set_display_rotation(degrees)
    )
    (upright,) = SampledVideo(path, 2, 320)
    # The display matrix turns counterclockwise, as rot90 does.
    assert np.array_equal(np.array(upright) > 128, np.rot90(picture, degrees // 90) > 128)


def test_pictures_get_square_pixels_and_are_only_scaled_down(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    path = write_video(tmp_path / "a.mp4", clock([0]), prepare=widen)
    assert [next(iter(SampledVideo(path, 2, side))).size for side in (320, 24)] == [(128, 48), (64, 24)]


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_sound_that_outlasts_the_pictures_is_no_truncation(tmp_path, suffix):
    assert len(times_shown(write_video(tmp_path / f"a.{suffix}", clock(tenths(0.8)), tone(6)))) == 2


@pytest.mark.parametrize(
    ("suffix", "options"), [("mp4", {}), ("mp4", {"movflags": "faststart"}), ("mkv", {})]
)
def test_a_truncated_file_is_refused(tmp_path, suffix, options):
    path = write_video(tmp_path / f"a.{suffix}", noise(6), options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(BadVideo, match=f"a.{suffix}"):
        times_shown(path)


@pytest.mark.parametrize("options", [{}, {"live": "1"}], ids=["stated", "not stated"])
def test_a_video_past_the_limit_is_refused_before_decoding(tmp_path, options):
    frames = [(3600 * hour, grey(0)) for hour in range(container.MAX_HOURS + 2)]
    path = write_video(tmp_path / "a.mkv", frames, tone(1), sound_start=frames[-1][0], options=options)
    for reader in SampledVideo(path, 2, 320), read_sound(path):
        with pytest.raises(BadVideo, match="limit of 24 hours"):
            next(iter(reader))


def test_memory_does_not_grow_with_the_frames(tmp_path):
    path = write_video(tmp_path / "a.mp4", noise(10))
    sample_frames({"a": path}, Frames(), tmp_path / "first.h5", tmp_path / "first.json")  # lazy imports
    tracemalloc.start()
    sample_frames({"a": path}, Frames(fps=100), tmp_path / "frames.h5", tmp_path / "status.json")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "frames.h5").stat().st_size / 5


def test_bad_files_are_named_and_cost_only_themselves(tmp_path):
    names = ["a b.mp4", "sub/é.1", ".", "-x:{y}"]
    videos = {"empty": tmp_path / "empty.mp4", "text": tmp_path / "text.mp4", "gone": tmp_path / "gone.mp4"}
    videos["empty"].touch()
    videos["text"].write_text("not a video")
    videos["sound"] = write_video(tmp_path / "sound.mp4", [], tone(1))
    bad = set(videos)
    videos |= dict.fromkeys(names, write_video(tmp_path / "-a:{b} 'c'.mp4", clock(tenths(1.2))))
    sample_frames(videos, Frames(), tmp_path / "frames.h5", tmp_path / "status.json")

    shard = Shards([tmp_path / "frames.h5"], "frames")
    assert set(shard) == set(names)
    assert shard["."]["times"][:].tolist() == [0, 0.5, 1]
    assert [len(batch) for batch in frame_batches(shard["."], range(3), 2)] == [2, 1]

    write_clips(tmp_path / "clips.parquet", {}, [Clip(f"at {t}", ".", t, 9, "test", ("a",)) for t in (1, 5)])
    arguments = "frames", tmp_path / "clips.parquet", [tmp_path / "status.json"], [], {"absent": "lost"}
    report_skipped(*arguments, False, tmp_path / "skipped.json")
    report = json.loads((tmp_path / "skipped.json").read_text())
    assert (set(report["videos"]), list(report["clips"])) == (bad | {"absent"}, ["at 5"])
    assert all(str(videos[name]) in report["videos"][name] for name in bad)
    with pytest.raises(KgcapError, match=r"(?s)absent.*text\.mp4.*on_bad_video"):
        report_skipped(*arguments, True, tmp_path / "skipped.json")


def test_real_containers(real_data):
    sampled = {path.name: list(SampledVideo(path, 2, 320)) for path in (real_data / "containers").iterdir()}
    assert {name: len(pictures) for name, pictures in sampled.items()} == {
        "av1_video.mkv": 10,
        "h264_10bits.mp4": 2,
        "no_duration.webm": 10,
        "smpte-2997.mp4": 21,
        "v_GGSY1Qvo990.mp4": 37,
        "video_0.mov": 1,
        "video_90.mov": 1,
    }
    assert sampled["video_90.mov"][0].size == sampled["video_0.mov"][0].size[::-1]


def out_of_memory(*arguments, **options):
    raise av.error.MemoryError(errno.ENOMEM, "Cannot allocate memory")


@pytest.mark.parametrize(
    ("owner", "name", "replacement", "read"),
    [
        (av, "open", out_of_memory, times_shown),
        (
            video.Clock,
            "packets",
            lambda _: [SimpleNamespace(pts=None, duration=None, decode=out_of_memory)],
            times_shown,
        ),
        (video, "show", out_of_memory, times_shown),
        (audio, "_resampled", out_of_memory, read_sound),
    ],
)
def test_running_out_of_memory_is_not_blamed_on_the_video(
    tmp_path, monkeypatch, owner, name, replacement, read
):
    path = write_video(tmp_path / "a.mp4", clock([0]), tone(1))
    monkeypatch.setattr(owner, name, replacement)
    with pytest.raises(MemoryError) as raised:
        list(read(path))
    assert explain_memory(raised.value).startswith("Out of memory.")
    assert (str(path) in explain_memory(raised.value)) == (name != "show")
