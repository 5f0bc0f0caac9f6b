"""A video-language model as a captioner: frames, the clip's other inputs in words, and a request."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from kgcap.config.schema import Recipe
from kgcap.data.clip_inputs import ClipInputs, Limits
from kgcap.data.stored_clips import StoredClips
from kgcap.extract.weights.pretrained import loading, naming, whole_model
from kgcap.models.captioner import Captioner, Description
from kgcap.models.prompts import evidence
from kgcap.models.tokenizer import Marks
from kgcap.models.vlm.network import Context, State, VideoLanguageModel
from kgcap.models.vlm.weights import KEY, checked_folder
from kgcap.store.vocabulary import Vocabulary
from kgcap.utils.device import best_device

END = "<end_of_utterance>"


class Tokens:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        start, end = tokenizer.bos_token_id, tokenizer.convert_tokens_to_ids(END)
        self.marks = Marks(tokenizer.pad_token_id, start, end, tuple(tokenizer.added_tokens_decoder))

    def encode(self, text: str) -> list[int]:
        """As the model writes it, after a space."""
        return self._tokenizer.encode(text and f" {text}", add_special_tokens=False)

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(self._tokenizer.decode(list(ids)).split())

    def starting_with(self, pattern: str) -> list[int]:
        texts = self._tokenizer.batch_decode([[token] for token in range(len(self._tokenizer))])
        return [token for token, text in enumerate(texts) if re.match(pattern, text)]


class VideoLanguageCaptioner(Captioner[Context, State]):
    tokenizer: Tokens
    clips_at_once = 1

    def __init__(self, recipe: Recipe, description: Description, vocabulary: Vocabulary | None) -> None:
        import transformers

        super().__init__(recipe, description, vocabulary)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        tokens, self._name = recipe.tokens, description["published"]
        self.limits = Limits(region_frames=tokens.region_frames, regions=tokens.regions)
        self.spoken_words, self._folder = tokens.transcript_words, str(checked_folder(self._name))
        with naming(
            self._name, KEY
        ):  # SmolVLM's own processor does the same to pictures, and wants num2words
            self._processor: Any = transformers.Idefics3Processor.from_pretrained(self._folder)
        self.tokenizer = Tokens(self._processor.tokenizer)

    @classmethod
    def describe(cls, recipe: Recipe, data: StoredClips) -> Description:
        return data.pretrained("video_language")[1]

    def network(self) -> VideoLanguageModel:
        import transformers

        with loading(self._name, KEY):
            dtype = "auto" if best_device().type == "cuda" else "float32"
            model = whole_model(transformers.AutoModelForImageTextToText, self._folder, dtype=dtype)
        stops = self.tokenizer.starting_with(r"[.!?\n]" if self.settings.clauses else r"[.!?\n,;]")
        end = self.tokenizer.marks.end
        return VideoLanguageModel(model, end, torch.tensor([end, *stops]), self.settings.brevity)

    def load(self, weights: Mapping[str, Tensor]) -> VideoLanguageModel:
        return self.network()

    def context(self, clips: Sequence[ClipInputs]) -> Context:
        (clip,) = clips
        lines = [f"{heading}: {text}" for heading, text in evidence(clip, self.spoken_words).items()]
        request = "\n".join([*lines, self.settings.prompt]).replace("<", "< ")  # a spoken `<image>` is text
        content = [*({"type": "image"} for _ in clip.dense_frames or []), {"type": "text", "text": request}]
        chat = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        made = self._processor(
            text=chat,
            images=[clip.dense_frames],
            do_image_splitting=False,
            size=self._processor.image_processor.max_image_size,
            return_tensors="pt",
        )
        return Context(made["input_ids"], made["pixel_values"])


CAPTIONER = VideoLanguageCaptioner
