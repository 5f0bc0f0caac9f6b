import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import whisper
from made_data import DEMO
from made_videos import clock, tone, write_video
from safetensors.torch import load_file, save_file
from transformers import WhisperForConditionalGeneration

from kgcap.config.schema import Speech
from kgcap.data.alignment import spoken
from kgcap.data.media.audio import SAMPLE_RATE, read_sound
from kgcap.data.words import split_words
from kgcap.errors import KgcapError
from kgcap.extract.speech import faster_whisper_model, voice, whisper_model
from kgcap.extract.speech.stage import transcribe_videos
from kgcap.store.status import read_status
from kgcap.store.transcripts import read_transcripts

TINY = Speech(backend="whisper", model="openai/whisper-tiny")


def narration():
    return np.concatenate(list(read_sound(DEMO / "videos/cat_zoom.mp4")))


@pytest.mark.parametrize("backend", ["whisper", "faster-whisper"])
def test_only_speech_is_transcribed_and_at_its_time(tmp_path, backend):
    hiss = np.random.default_rng(0).normal(0, 0.1, 3 * SAMPLE_RATE).astype(np.float32)
    sounds = {
        "silence": 0 * tone(3),
        "tone": tone(3),
        "hiss": hiss,
        "late": np.concatenate([0 * tone(40), narration()]),
    }
    videos = {"broken": tmp_path / "broken.mp4"}
    videos["broken"].write_text("not a video")
    videos |= {
        name: write_video(tmp_path / f"{name}.mp4", clock([0]), sound) for name, sound in sounds.items()
    }
    videos |= {"no track": DEMO / "videos/cat_silent.mp4", "music": DEMO / "videos/rocket_music.mp4"}
    settings = TINY.model_copy(update={"backend": backend})
    transcribe_videos(videos, settings, tmp_path / "speech.parquet", tmp_path / "status.json")

    speech = read_transcripts([tmp_path / "speech.parquet"])
    assert list(speech) == ["late"]
    assert (
        " ".join(split_words(spoken(speech["late"], 40, 44))) == "the furry cat with green eyes sits quietly"
    )
    assert list(read_status([tmp_path / "status.json"]).problems) == ["broken"]


def test_a_video_without_the_chosen_track_is_reported(tmp_path):
    videos, settings = {"a": DEMO / "videos/cat_zoom.mp4"}, TINY.model_copy(update={"track": 2})
    transcribe_videos(videos, settings, tmp_path / "speech.parquet", tmp_path / "status.json")
    assert "has no sound track 2" in read_status([tmp_path / "status.json"]).problems["a"]


def test_long_sound_is_cut_into_windows_that_lose_no_speech(monkeypatch):
    monkeypatch.setattr(voice, "BUFFER", 41 * SAMPLE_RATE)
    sound = np.tile(narration(), 25)
    threads = torch.get_num_threads()
    heard = np.zeros(len(sound), int)
    for start, window in voice.VoiceFinder(0.5).windows(np.array_split(sound, 500)):
        span = slice(round(start * SAMPLE_RATE), round(start * SAMPLE_RATE) + len(window))
        assert len(window) <= 30 * SAMPLE_RATE
        assert np.array_equal(window, sound[span])
        heard[span] += 1
    assert set(heard[np.abs(sound) > 0.05]) == {1}
    assert torch.get_num_threads() == threads


@torch.no_grad()
def test_renamed_weights_give_the_logits_of_transformers():
    mel = whisper.log_mel_spectrogram(whisper.pad_or_trim(narration()))[None]
    tokens = torch.tensor([[50258, 50259, 50359, 50363, 440]])
    expected = WhisperForConditionalGeneration.from_pretrained(TINY.model)(
        mel, decoder_input_ids=tokens
    ).logits
    torch.testing.assert_close(
        whisper_model.load_whisper(TINY.model)(mel, tokens), expected, atol=1e-2, rtol=0
    )


@pytest.mark.parametrize("module", [whisper_model, faster_whisper_model])
def test_a_folder_without_weights_and_an_unknown_language_name_their_keys(tmp_path, module):
    with pytest.raises(KgcapError, match=r"speech\.model"):
        module.load(Speech(backend="whisper", model=str(tmp_path)))
    with pytest.raises(KgcapError, match=r"speech\.language"):
        module.load(TINY.model_copy(update={"language": "xx"}))
    with pytest.raises(KgcapError, match=r"does not know the language 'yue'"):
        module.load(TINY.model_copy(update={"language": "yue"}))


def test_faster_whisper_refuses_a_model_that_lacks_a_weight(tmp_path):
    for file in faster_whisper_model.fetch("tiny"):
        shutil.copyfile(file, tmp_path / file.name)
    weights = load_file(tmp_path / "model.safetensors")
    del weights["model.encoder.conv1.weight"]
    save_file(weights, tmp_path / "fewer", {"format": "pt"})
    (tmp_path / "fewer").replace(tmp_path / "model.safetensors")
    with pytest.raises(KgcapError, match="lacks 1 of the weights"):
        faster_whisper_model.load(Speech(backend="faster-whisper", model=str(tmp_path)))


def test_faster_whisper_searches_a_failed_window_again(monkeypatch):
    transcribe = faster_whisper_model.WhisperModel.transcribe

    def greedy_loops(model, sound, **options):
        segments, about = transcribe(model, sound, **options)
        looped = {"compression_ratio": 9} if options["beam_size"] == 1 else {}
        return [replace(segment, **looped) for segment in segments], about

    monkeypatch.setattr(faster_whisper_model.WhisperModel, "transcribe", greedy_loops)
    assert "furry cat" in faster_whisper_model.load(TINY)(narration())[0].text


def test_real_music_gives_no_text_and_real_speech_does(real_data, tmp_path):
    # In video9769, a shout in the music passes the voice detector.
    names = "video24", "video7202", "video9769", "video9908"
    videos = {name: real_data / f"msrvtt/with-audio/videos/{name}.mp4" for name in names}
    base = Speech(backend="whisper", model="openai/whisper-base")
    transcribe_videos(videos, base, tmp_path / "speech.parquet", tmp_path / "status.json")
    speech = read_transcripts([tmp_path / "speech.parquet"])
    assert list(speech) == ["video9908"]
    assert "part of the conversation" in spoken(speech["video9908"], 0, 7)
