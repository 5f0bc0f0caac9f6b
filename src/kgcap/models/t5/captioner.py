"""T5 as a captioner: a clip's speech, objects and triples as its text, after the projected features."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from kgcap.config.schema import Recipe
from kgcap.data.arrays import id_rows, stack_padded
from kgcap.data.clip_inputs import ClipInputs, Limits
from kgcap.data.stored_clips import StoredClips
from kgcap.errors import KgcapError
from kgcap.models.captioner import Captioner, Description
from kgcap.models.features import frames_of, mean_feature
from kgcap.models.prompts import evidence
from kgcap.models.t5.network import T5, Context, State
from kgcap.models.tokenizer import Marks
from kgcap.store.vocabulary import Vocabulary

LONGEST_TEXT = 512  # pieces, as in T5's own training
MOST_UNSPELT = 0.05  # the share of captions that may lose a character to the unknown piece


class Pieces:
    """T5 starts a caption with its padding, so here the unknown piece pads."""

    def __init__(self, description: Description) -> None:
        self._pieces = Tokenizer.from_str(description["tokenizer"])
        self._pieces.encode_special_tokens = True  # a spoken `</s>` is text
        start, end, unknown = map(self._pieces.get_vocab().__getitem__, ("<pad>", "</s>", "<unk>"))
        beyond = range(self._pieces.get_vocab_size(), description["config"]["vocab_size"])
        self.marks = Marks(unknown, start, end, (*self._pieces.get_added_tokens_decoder(), *beyond))

    def encode(self, text: str) -> list[int]:
        return self._pieces.encode(text, add_special_tokens=False).ids

    def cannot_spell(self, text: str) -> bool:
        return self._pieces.token_to_id("<unk>") in self.encode(text)

    def decode(self, ids: Sequence[int]) -> str:
        return self._pieces.decode(list(ids)).strip()


class T5Captioner(Captioner[Context, State]):
    clips_at_once = 16

    def __init__(self, recipe: Recipe, description: Description, vocabulary: Vocabulary | None) -> None:
        super().__init__(recipe, description, vocabulary)
        tokens, around = recipe.tokens, (self.settings.seconds_before, self.settings.seconds_after)
        self.limits = Limits(tokens.video_steps, True, tokens.region_frames, tokens.regions, around)
        self.tokenizer, self.spoken_words = Pieces(description), tokens.transcript_words

    @classmethod
    def describe(cls, recipe: Recipe, data: StoredClips) -> Description:
        size = data.feature_size("appearance") + data.feature_size("motion")
        description = {"video_size": size, **data.pretrained("language_model")[1]}
        texts = [text for clip in data.annotated if clip.split == "train" for text in clip.captions]
        if len(odd := list(filter(Pieces(description).cannot_spell, texts))) > MOST_UNSPELT * len(texts):
            raise KgcapError(
                f"The language model lacks the letters of {len(odd):,} of the {len(texts):,} training "
                f"captions, such as {odd[0]!r:.80}. Name a T5 for their language in `language_model.model`, "
                "or set `captioner.backend: gist`."
            )
        return description

    def network(self) -> T5:
        return T5(self.settings, self.description["config"], self.description["video_size"])

    def start(self, data: StoredClips) -> T5:
        network = self.network()
        added = {name: weight for name, weight in network.state_dict().items() if not weight.is_meta}
        published = {f"t5.{name}": weight for name, weight in data.pretrained("language_model")[0].items()}
        network.load_state_dict(added | published | {"centre": mean_feature(data, self.limits)}, assign=True)
        return network

    def load(self, weights: Mapping[str, Tensor]) -> T5:
        network = self.network()
        network.load_state_dict(weights, assign=True)
        return network

    def context(self, clips: Sequence[ClipInputs]) -> Context:
        texts = [self._text(clip) for clip in clips]
        video = np.stack([frames_of(clip) for clip in clips])
        present = stack_padded([np.ones(video.shape[1] + len(text), bool) for text in texts])
        return Context(*map(torch.from_numpy, (id_rows(texts), video, present)))

    def _text(self, clip: ClipInputs) -> list[int]:
        parts = (f"{heading}: {text}" for heading, text in evidence(clip, self.spoken_words).items())
        ids = self.tokenizer.encode(" ".join(["Caption the clip.", *parts]))
        return [*ids[: LONGEST_TEXT - 1], self.tokenizer.marks.end]


CAPTIONER = T5Captioner
