import numpy as np
import pytest
from made_videos import clock, grey, tenths, tone, write_video
from oracle import ffmpeg, heard, needs_ffmpeg

from kgcap.data.media.audio import SAMPLE_RATE, read_sound
from kgcap.data.media.container import BadVideo
from kgcap.data.media.video import SampledVideo


def test_no_track_gives_no_sound(tmp_path):
    assert list(read_sound(write_video(tmp_path / "a.mp4", clock([0])))) == []


@pytest.mark.parametrize(("rate", "layout"), [(8000, "mono"), (44_100, "stereo"), (48_000, "5.1")])
def test_any_track_becomes_mono_at_16_khz(tmp_path, rate, layout):
    path = write_video(tmp_path / "a.mp4", clock([0]), tone(2, 440, rate), rate=rate, layout=layout)
    sound = np.concatenate(list(read_sound(path)))
    assert len(sound) / SAMPLE_RATE == pytest.approx(2, abs=0.15)
    assert np.abs(np.fft.rfft(sound[:SAMPLE_RATE])).argmax() == 440


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("start", [0, 10])
def test_late_sound_keeps_its_time_on_the_pictures_clock(tmp_path, suffix, start):
    path = write_video(tmp_path / f"a.{suffix}", clock(tenths(4), start), tone(1), sound_start=start + 2.5)
    sound = np.concatenate(list(read_sound(path)))
    assert np.argmax(np.abs(sound) > 0.1) / SAMPLE_RATE == pytest.approx(2.5, abs=0.1)


def sines(*hertz, seconds=1):
    """An input for ffmpeg, with a channel for each. A negative frequency is the inverted tone."""
    return f"-f lavfi -i aevalsrc={'|'.join(f'0.3*sin(2*PI*{own}*t)' for own in hertz)}:d={seconds}:s=16000"


def whole(path, track=None):
    return np.concatenate(list(read_sound(path, track)))


def pitch(sound):
    return np.abs(np.fft.rfft(sound, SAMPLE_RATE)).argmax()


def tracks(path, flags):
    inputs = sines(300), sines(500, 500), sines(700), "-map 0 -map 1 -map 2 -c flac"
    tags = [f"-metadata:s:{number} language={tag}" for number, tag in enumerate(["fra", "deu", "eng"])]
    ffmpeg(
        *inputs, *tags, *(f"-disposition:{number} {own}" for number, own in enumerate(flags.split())), path
    )
    return path


@needs_ffmpeg
@pytest.mark.parametrize(
    ("flags", "hertz"), [("0 0 default", 700), ("default 0 default", 300), ("0 0 0", 500)]
)
def test_the_track_is_the_one_that_ffmpeg_plays(tmp_path, flags, hertz):
    path = tracks(tmp_path / "a.mkv", flags)
    assert pitch(whole(path)) == pitch(heard(path)) == hertz


@needs_ffmpeg
def test_another_track_is_chosen_by_number_or_language(tmp_path):
    path = tracks(tmp_path / "a.mkv", "0 0 default")
    assert [pitch(whole(path, track)) for track in (1, 2, "fra", "DEU", "fr", "ger")] == [300, 500] * 3
    for track in 4, "es":
        with pytest.raises(BadVideo, match=r"a.mkv has no sound track .* 3 \(eng\). Correct `speech.track`"):
            whole(path, track)
    assert pitch(whole(write_video(tmp_path / "untagged.mp4", clock([0]), tone(1)), "eng")) == 440


@needs_ffmpeg
@pytest.mark.parametrize(
    ("codec", "hertz"),
    [
        ("aac", [440, -440]),
        ("pcm_u8", [440, -440]),
        ("pcm_s24le", [-440, 440]),
        ("flac", [440, -440, 0, 0, 0, 0]),
    ],
)
def test_channels_that_cancel_are_heard(tmp_path, caplog, codec, hertz):
    plain, wired = tmp_path / "plain.mkv", tmp_path / "wired.mkv"
    ffmpeg(sines(*map(abs, hertz)), sines(*hertz), f"-map 0 -c {codec}", plain, f"-map 1 -c {codec}", wired)
    expected = whole(plain).std()
    assert not caplog.text
    assert whole(wired).std() == pytest.approx(expected, rel=0.05)
    assert "wired.mkv cancel each other" in caplog.text


@needs_ffmpeg
def test_channels_may_cancel_for_a_while_only(tmp_path):
    tone = "0.3*sin(2765*t)"
    ffmpeg(f"-f lavfi -i aevalsrc={tone}|{tone}*sgn(sin(t*PI/4.1)):d=12 -c flac", path := tmp_path / "a.mkv")
    sound = whole(path)
    assert len(sound) / SAMPLE_RATE == pytest.approx(12, abs=0.01)
    assert [sound[second * SAMPLE_RATE :][:1600].std() for second in (1, 6, 11)] == pytest.approx(
        [0.21] * 3, abs=0.01
    )


@needs_ffmpeg
@pytest.mark.parametrize(
    ("hertz", "codec"),
    [
        ([300, 500], "flac"),
        ([300], "pcm_s16le -ar 48000"),
        ([300, 500], "pcm_f32le"),
        ([300, 500], "pcm_s64le -f nut"),
    ],
)
def test_ordinary_sound_is_mixed_as_ffmpeg_does(tmp_path, hertz, codec):
    ffmpeg(sines(*hertz, seconds=5), f"-c {codec}", path := tmp_path / "a.mkv")
    assert np.abs(whole(path) - heard(path)).max() < 1e-3


@needs_ffmpeg
def test_a_layout_that_ffmpeg_cannot_mix_is_averaged(tmp_path):
    ffmpeg(sines(*[440] * 9), "-c pcm_s16le", path := tmp_path / "a.mkv")
    assert np.abs(whole(path)).max() == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize(("good", "bad"), [(b"A_AAC", b"A_XYZ"), (b"\x14\x08\x56\xe5", b"\xff\xff\xff\xff")])
def test_broken_sound_is_named_and_costs_no_picture(tmp_path, good, bad):
    path = write_video(tmp_path / "a.mkv", clock(tenths(1)), tone(1))
    assert good in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(good, bad))
    with pytest.raises(BadVideo, match=r"a\.mkv has .*(sound|audio)"):
        whole(path)
    assert len(list(SampledVideo(path, 2, 320))) == 2


@pytest.mark.parametrize("starts", [[10, 600], [600, 10, 5000], [10] * 8])
@pytest.mark.parametrize(("late", "seconds"), [(0, 2.05), (0.5, 0.5), (13, 1)])
def test_joined_recordings_keep_sound_and_pictures_together(tmp_path, starts, late, seconds):
    """Each recording flashes as its beep begins."""
    times, beep = tenths(2 + late), np.pad(tone(0.2), (4800, round((seconds - 0.5) * SAMPLE_RATE)))
    parts = {
        start: write_video(
            tmp_path / "part.ts",
            [(start + time, grey(255 * (abs(time - late - 0.3) < 0.01), (16, 16))) for time in times],
            beep,
            sound_start=start + late,
        ).read_bytes()
        for start in set(starts)
    }
    (path := tmp_path / "joined.ts").write_bytes(b"".join(parts[start] for start in starts))

    def onsets(on, rate):
        moments = np.flatnonzero(on) / rate
        return moments[np.diff(moments, prepend=-9) > 1]

    flashes = onsets([picture.getpixel((0, 0))[0] > 128 for picture in SampledVideo(path, 100, 16)], 100)
    assert np.diff(flashes) == pytest.approx([2 + late] * (len(starts) - 1), abs=0.25)
    assert onsets(np.abs(whole(path)) > 0.1, SAMPLE_RATE) == pytest.approx(flashes, abs=0.15)


@needs_ffmpeg
@pytest.mark.parametrize("rates", [(16_000, 48_000), (48_000, 16_000)])
def test_joined_recordings_with_different_sample_rates(tmp_path, rates):
    parts = [tmp_path / f"{rate}.ts" for rate in rates]
    for rate, part in zip(rates, parts, strict=True):
        ffmpeg("-f lavfi -i color=s=16x16:d=3", sines(440, seconds=3), f"-c:a aac -ar {rate}", part)
    (path := tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert SampledVideo(path, 1, 16).measure() == pytest.approx(6, abs=0.25)
    sound = whole(path)
    assert len(sound) / SAMPLE_RATE == pytest.approx(6, abs=0.3)
    second = sound[round(3.5 * SAMPLE_RATE) : round(5.5 * SAMPLE_RATE)]
    assert np.abs(second).reshape(-1, 100).max(axis=1).min() > 0.2  # without a hole
