"""The gist decoder as a captioner: its words, and the captions without a video that it also trains on."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from kgcap.config.schema import Recipe
from kgcap.data.arrays import stack_padded
from kgcap.data.clip_inputs import ClipInputs, Limits
from kgcap.data.stored_clips import StoredClips
from kgcap.data.words import split_words
from kgcap.knowledge.memory import added_clips
from kgcap.models.captioner import Captioner, Description
from kgcap.models.features import Gist, GistInputs, frames_of
from kgcap.models.gist.network import Context, Decoder, State
from kgcap.models.tokenizer import WordTokenizer
from kgcap.store.clips import Clip
from kgcap.store.memory import read_bank
from kgcap.store.vocabulary import MARKS, Vocabulary


class GistCaptioner(Captioner[Context, State]):
    tokenizer: WordTokenizer

    def __init__(self, recipe: Recipe, description: Description, vocabulary: Vocabulary | None) -> None:
        super().__init__(recipe, description, vocabulary)
        self.tokenizer, self.limits = WordTokenizer(description["words"]), Limits(recipe.tokens.video_steps)
        self._gist = GistInputs(recipe.training, self.tokenizer, len(self.tokenizer.words), self.limits)

    @classmethod
    def describe(cls, recipe: Recipe, data: StoredClips) -> Description:
        """The clips and the added text weigh the same in the choice of words."""
        settings, shares = getattr(recipe, "gist"), dict[str, float]()  # noqa: B009
        for clips in data.clips("train"), _added(settings.added_text, data):
            counts = Counter(word for clip in clips for text in clip.captions for word in split_words(text))
            total = counts.total()
            shares |= {word: shares.get(word, 0) + count / total for word, count in counts.items()}
        words = sorted(shares, key=lambda word: (-shares[word], word))[: settings.vocabulary]
        video = data.feature_size("appearance") + data.feature_size("motion")
        return {"video_size": video, "memory_size": data.feature_size("memory"), "words": [*MARKS, *words]}

    @classmethod
    def row_names(cls, description: Description) -> dict[str, Any]:
        return dict.fromkeys(["words.weight", "bias"], description["words"])

    def network(self) -> Decoder:
        sizes = self.description["video_size"], self.description["memory_size"], self.settings.width
        words = len(self.tokenizer.words)
        return Decoder(self.settings, words, Gist(*sizes, words, self.recipe.training))

    def start(self, data: StoredClips) -> Decoder:
        network = self.network()
        self._gist.centre(network.gist, data)
        return network

    def text_clips(self, data: StoredClips) -> dict[Clip, ClipInputs]:
        return _added(self.settings.added_text, data)

    def context(self, clips: Sequence[ClipInputs]) -> Context:
        frames = [frames_of(clip).reshape(-1, self.description["video_size"]) for clip in clips]
        has_frame = stack_padded([np.ones(len(own), bool) for own in frames])
        return Context(
            torch.from_numpy(stack_padded(frames)), torch.from_numpy(has_frame), *self._gist(clips)
        )


def _added(wanted: bool, data: StoredClips) -> dict[Clip, ClipInputs]:
    if not (wanted and data.sources.memory):
        return {}
    return {
        clip: ClipInputs(memory=found)
        for clip, found in added_clips(read_bank(data.sources.memory[0])).items()
    }


CAPTIONER = GistCaptioner
