"""The back end faster-whisper against openai-whisper's own `transcribe`, both with the size base.

Each passage of script.txt is one clip, spoken by a synthetic voice between stretches of faint noise. A fifth
of the clips have only the noise. kgcap's time includes reading the file and finding the voice.
"""

import wave
from collections.abc import Iterator
from pathlib import Path

import jiwer
import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig
from whisper.normalizers import EnglishTextNormalizer

from kgcap.config.schema import Speech
from kgcap.data.media.audio import read_sound
from kgcap.extract.speech.stage import Listener
from kgcap.extract.speech.whisper_model import load_whisper
from pairs.inputs import FOLDER
from pairs.timing import Result, agreed, compare, race

SIZE, VOICE = "base", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def record() -> dict[Path, str]:
    """Each clip's file, with what is said in it."""
    voice = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json")))
    passages = Path(__file__).with_name("script.txt").read_text().splitlines()
    rate, random, clips = voice.config.sample_rate, np.random.default_rng(0), {}
    (FOLDER / "speech").mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(passages + [""] * (len(passages) // 4)):
        sound = [np.zeros(round(rate * (random.uniform(1, 4) if text else 15)))]
        for sentence in voice.synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0)):
            sound += [0.5 * sentence.audio_float_array, np.zeros(round(rate * random.uniform(0.3, 1.5)))]
        samples = np.concatenate(sound)
        path = FOLDER / f"speech/{number}.wav"
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, rate, 0, "NONE", ""))
            file.writeframes(((samples + random.normal(0, 0.002, len(samples))) * 2**15).astype("<i2"))
        clips[path] = text
    return clips


def word_error(script: list[str], heard: list[str]) -> float:
    """In points, on the clips with speech: what the peer invents for silence does not widen the margin."""
    clean = EnglishTextNormalizer()
    pairs = [(clean(said), clean(text)) for said, text in zip(script, heard, strict=True) if said]
    return 100 * jiwer.wer(*map(list, zip(*pairs, strict=True)))


def transcripts() -> Iterator[Result]:
    clips = record()
    sounds = [np.concatenate(list(read_sound(path))) for path in clips]
    listen, model = Listener(Speech(backend="faster-whisper", model=SIZE)), load_whisper(SIZE)
    listen(next(iter(clips)))  # loads the model
    ours, peer = race(
        lambda _: [" ".join(segment.text for segment in listen(path)[0]) for path in clips],
        lambda _: [model.transcribe(sound, language="en", fp16=False)["text"] for sound in sounds],
    )
    own, other = (word_error(list(clips.values()), laps.outputs[0]) for laps in (ours, peer))
    invented = [text for said, text in zip(clips.values(), ours.outputs[0], strict=True) if not said]
    agreed(not any(invented), "no text for noise")
    words = sum(len(text.split()) for text in clips.values())
    agreement = agreed(own <= other + 1, f"word error {own:.1f} against {other:.1f}, in {words} words")
    yield compare("Speech, against openai-whisper", 2, ours.seconds, peer.seconds, "s", agreement)
