"""CAT as a captioner: cropped frames or stored features, concept labels, and masked captions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from kgcap.config.backends import backend_module
from kgcap.config.schema import Recipe
from kgcap.data.arrays import Array, id_rows
from kgcap.data.clip_frames import CENTRE, crop
from kgcap.data.clip_inputs import ClipInputs, Limits
from kgcap.data.stored_clips import StoredClips
from kgcap.data.wordpieces import Pieces
from kgcap.models.captioner import Captioner, Description
from kgcap.models.cat.backbones.interface import VideoEncoder
from kgcap.models.cat.backbones.stored import Stored
from kgcap.models.cat.network import Cat, Context, State
from kgcap.models.features import Gist, GistInputs
from kgcap.models.interface import Captions
from kgcap.models.tokenizer import STORED_MARKS
from kgcap.store.clips import Clip
from kgcap.store.concepts import MARKS, MASK
from kgcap.store.model import open_weights
from kgcap.store.vocabulary import END, PAD, START, Vocabulary

MASKED, RANDOM = 0.8, 0.1  # of the words to predict; the rest are shown as they are


def mask_words(ids: Sequence[int], share: float, pieces: int, random: Generator) -> Array:
    """A caption's slots as (word shown, target, position). Of the marks, only the end can be masked."""
    words = np.array([START, *ids, END])
    chosen = 1 + random.permutation(len(words) - 1)[: max(1, round(share * (len(words) - 1)))]
    targets = np.full_like(words, PAD)
    targets[chosen] = words[chosen]
    draws, others = random.random(len(chosen)), random.integers(len(MARKS), pieces, len(chosen))
    words[chosen] = np.select([draws < MASKED, draws < MASKED + RANDOM], [MASK, others], words[chosen])
    return np.stack([words, targets, np.arange(len(words))], axis=1)


class PieceTokenizer(Pieces):
    marks = STORED_MARKS


class CatCaptioner(Captioner[Context, State]):
    tokenizer: PieceTokenizer

    def __init__(
        self, recipe: Recipe, description: Description, vocabulary: Vocabulary | None = None
    ) -> None:
        super().__init__(recipe, description, vocabulary)
        self.settings = recipe.cat  # a concept parser's recipe does not choose CAT
        self.tokenizer = PieceTokenizer(description["words"])
        self.limits = Limits(recipe.backbone.frames, repeat=True)  # the graph has a fixed size
        self._gist = GistInputs(recipe.training, self.tokenizer, len(self.tokenizer.names), self.limits)
        self.longest_caption = min(self.longest_caption, self.settings.caption_pieces - 2)
        self.video_input = "appearance" if recipe.backbone.backend == "stored" else "dense_frames"
        # As many clips as fit for training fit for decoding.
        usual = self.clips_at_once if self.video_input == "appearance" else recipe.training.batch_size
        self.clips_at_once = recipe.training.passes_at_once or usual

    @classmethod
    def describe(cls, recipe: Recipe, data: StoredClips) -> Description:
        memory = {"memory_size": data.feature_size("memory")} if "memory" in data.reads else {}
        labelled = {clip.split for clip in data.annotated if clip.id in data.concept_labels.labels}
        control = {}
        if labelled - {"train"}:
            known = {label for clip in data.clips("train") for label in data.concepts(clip)}
            control["concepts_given"] = min(recipe.cat.top_concepts, len(known))
        sizes = {"stored_size": data.feature_size("appearance"), "words": data.concept_labels.pieces}
        return sizes | memory | control

    @classmethod
    def row_names(cls, description: Description) -> dict[str, Any]:
        parser = "video.is_concept", "video.parser.2.weight", "video.parser.2.bias"
        return dict.fromkeys(["pieces.weight", "head_bias", *parser], description["words"])

    def network(self, shares: Tensor | None = None, backbone: VideoEncoder | None = None) -> Cat:
        """`shares` are those of `concept_shares`. Without them, no piece is a concept."""
        shares = torch.zeros(len(self.tokenizer.names)) if shares is None else shares
        if not self.settings.gist:
            return Cat(self.settings, backbone or self.backbone(), shares)
        sizes = self.description["stored_size"], self.description.get("memory_size", 0), self.settings.width
        gist = Gist(*sizes, len(shares), self.recipe.training)
        return Cat(self.settings, Stored(1, self.settings.width), shares, gist)

    def start(self, data: StoredClips) -> Cat:
        network = self.network(self.concept_shares(data, data.clips("train")), self.pretrained_backbone(data))
        self._gist.centre(network.gist, data)
        return network

    def load(self, weights: Mapping[str, Tensor]) -> Cat:
        network = self.network(weights["video.is_concept"].float())
        network.load_state_dict(weights, strict=True)
        return network

    def backbone(self) -> VideoEncoder:
        settings = self.recipe.backbone
        return backend_module("backbone", settings.backend).build(settings, self.description["stored_size"])

    def pretrained_backbone(self, data: StoredClips) -> VideoEncoder:
        backbone, files = self.backbone(), data.sources.backbone
        backbone.load_state_dict(open_weights(files[0], "backbone")[0] if files else {}, strict=True)
        return backbone.requires_grad_(self.recipe.training.backbone_rate > 0)

    def concept_shares(self, data: StoredClips, clips: Sequence[Clip]) -> Tensor:
        """For each piece, the share of these training clips that have it as a concept."""
        counts = Counter(label for clip in clips for label in data.concepts(clip))
        return torch.tensor([counts[piece] / len(clips) for piece in self.tokenizer.names])

    def context(self, clips: Sequence[ClipInputs]) -> Context:
        nothing = torch.zeros(len(clips), 0, dtype=torch.int64)
        return Context(
            self._video(clips, [CENTRE] * len(clips)), nothing, self._given(clips), *self._gist(clips)
        )

    def batch(
        self, clips: Sequence[ClipInputs], captions: Sequence[Sequence[str]], randoms: Sequence[Generator]
    ) -> tuple[Context, Captions]:
        video = self._video(clips, [random.random(2).tolist() for random in randoms])
        labels = id_rows([[self.tokenizer.ids[word] for word in clip.concepts or []] for clip in clips])
        rows = [
            np.vstack([self._slots(caption, random) for caption in own])
            for own, random in zip(captions, randoms, strict=True)
        ]
        context = Context(video, torch.from_numpy(labels), self._given(clips), *self._gist(clips))
        return context, Captions.pack(rows, self.tokenizer.marks)

    def concepts(self, state: State, row: int) -> dict[str, float]:
        named = state.concepts[row][state.concepts[row] != PAD]
        names = [self.tokenizer.names[index] for index in named.tolist()]
        return dict(zip(names, state.logits[row, named].sigmoid().tolist(), strict=True))

    def _given(self, clips: Sequence[ClipInputs]) -> Tensor:
        """The concepts that a control puts in place of the parser's."""
        if not (self.description.get("concepts_given") and self.settings.concepts):
            return torch.zeros(len(clips), 0, dtype=torch.int64)
        top = self.description["concepts_given"]
        rows = [[self.tokenizer.ids[word] for word in clip.concepts or []][:top] for clip in clips]
        return torch.tensor([row + [PAD] * (top - len(row)) for row in rows])

    def _video(self, clips: Sequence[ClipInputs], places: Sequence[Sequence[float]]) -> Tensor:
        videos = [getattr(clip, self.video_input) for clip in clips]
        if self.video_input == "dense_frames":
            # Pictures are decoded here, which lets go of Python's lock.
            with ThreadPoolExecutor(torch.get_num_threads()) as pool:
                videos = list(pool.map(crop, videos, [self.recipe.backbone.size] * len(clips), places))
        return torch.from_numpy(np.stack(videos))

    def _slots(self, caption: str, random: Generator) -> Array:
        ids = self.tokenizer.encode(caption)[: self.settings.caption_pieces - 2]
        if self.settings.objective == "next_word":
            return np.stack([[START, *ids], [*ids, END], np.arange(len(ids) + 1)], axis=1)
        return mask_words(ids, self.settings.masked_share, len(self.tokenizer.names), random)


CAPTIONER = CatCaptioner
