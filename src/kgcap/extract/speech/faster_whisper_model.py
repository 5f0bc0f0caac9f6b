"""Speech recognition by faster-whisper, with OpenAI's weights from the model hub rounded to 8 bits.

Each job converts them for CTranslate2 in a temporary folder, so there is no cache for two jobs to race on.
It runs on the CPU, since CTranslate2 is built for another CUDA than torch brings.
"""

import logging
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from ctranslate2.converters import TransformersConverter
from faster_whisper import WhisperModel

from kgcap.config import checkpoints
from kgcap.config.schema import Speech
from kgcap.data.media.audio import SAMPLE_RATE, Samples
from kgcap.extract.speech.whisper_rules import LOWEST_LOG_PROBABILITY, believed, check_language, failed
from kgcap.extract.weights.pretrained import model_files, model_folder, naming, whole_model
from kgcap.store.transcripts import Segment

COPIED = ["tokenizer.json", "preprocessor_config.json"]
BEAMS = 1, 5  # a failed window gets a wider search. Whisper's own retries sample, which cannot be seeded here

log = logging.getLogger(__name__)


class Converter(TransformersConverter):
    def load_model(self, model_class: Any, model_name_or_path: str, **options: Any) -> Any:
        return whole_model(model_class, model_name_or_path, **options)


def fetch(model: str) -> list[Path]:
    return model_files(checkpoints.faster_whisper(model), "speech.model")


def load(settings: Speech) -> Callable[[Samples], list[Segment]]:
    check_language(settings)
    transformers.logging.set_verbosity_error()
    folder = model_folder(settings.model, fetch)
    log.info("loading %s on cpu", settings.model)
    with naming(settings.model, "speech.model"), tempfile.TemporaryDirectory() as scratch:
        converted = Converter(str(folder), copy_files=COPIED).convert(f"{scratch}/model", quantization="int8")
        model = WhisperModel(converted, "cpu", compute_type="int8", cpu_threads=torch.get_num_threads())
    marked = [code for code in model.supported_languages if model.hf_tokenizer.token_to_id(f"<|{code}|>")]
    check_language(settings, marked)

    def transcribe(sound: Samples) -> list[Segment]:
        for beam in BEAMS:
            segments, _ = model.transcribe(
                sound,
                language=settings.language,
                beam_size=beam,
                temperature=0.0,
                condition_on_previous_text=False,
                log_prob_threshold=LOWEST_LOG_PROBABILITY,
            )
            heard = [vars(segment) for segment in segments]
            if not any(map(failed, heard)):
                break
        return believed(heard, len(sound) / SAMPLE_RATE)

    return transcribe
