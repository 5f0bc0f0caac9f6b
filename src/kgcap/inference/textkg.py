"""A trained TextKG on a clip of a new video."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import torch

from kgcap.config.backends import load_backend
from kgcap.config.schema import Decoding, Words
from kgcap.data.alignment import spoken
from kgcap.data.words import join_words, label_words, split_words
from kgcap.inference.caption import Triple
from kgcap.inference.folder import Folder
from kgcap.inference.knowledge import Retriever
from kgcap.inference.new_video import NewVideo
from kgcap.inference.parsers import Parsers
from kgcap.models.textkg.tokens import Sizes
from kgcap.store.spans import Span
from kgcap.store.vocabulary import read_vocabulary
from kgcap.training.arrays import Array
from kgcap.training.contexts import NO_FEATURES, ContextMaker, as_batch, best_scored
from kgcap.training.decoding import search
from kgcap.training.textkg import assemble
from kgcap.utils.device import best_device


class Reader:
    def __init__(self, folder: Folder) -> None:
        self._folder, self._reads, self._limits = folder, folder.description["reads"], folder.recipe.tokens
        vocabulary, self._device = read_vocabulary(folder.files["words"]), best_device()
        sizes = Sizes(**folder.description["sizes"])
        self._model = assemble(folder.recipe, sizes, vocabulary, folder.weights).to(self._device).eval()
        self._words, self._ids = (
            vocabulary.words,
            {word: index for index, word in enumerate(vocabulary.words)},
        )
        self._maker = ContextMaker(self._ids, vocabulary.relations, self._limits)
        self._source = folder.settings("regions").get("backend") if "regions" in self._reads else None
        self._parsers = Parsers(folder) if self._source == "concepts" else None
        self._retrieve = Retriever(folder) if "knowledge" in self._reads else None

    @torch.inference_mode()
    def __call__(self, new_video: NewVideo, span: Span, decoding: Decoding) -> dict[str, Any]:
        said = spoken(new_video.speech, *span)
        heard = said if "transcripts" in self._reads else ""  # ranking uses the speech either way
        video = (
            new_video.video_tokens(span, self._limits.video_steps)
            if "appearance" in self._reads
            else NO_FEATURES
        )
        regions, labels, scores = self._regions(new_video, span)
        objects: dict[str, float] = {}
        for index in np.argsort(-scores, kind="stable"):
            objects.setdefault(labels[index], float(scores[index]))
        retrieved = self._retrieve(objects, said) if self._retrieve else {}
        facts = [(fact, label) for label, ranked in retrieved.items() for fact, _ in ranked]

        self._learn(
            [
                split_words(heard),
                *map(label_words, objects),
                *(split_words(fact.far_end) for fact, _ in facts),
            ]
        )
        context = as_batch([self._maker.arrays(video, regions, labels, retrieved, heard)]).to(self._device)
        state = self._model.encode(context)
        (ids,) = search(self._model, state, 1, self._limits.caption_words, decoding, self._device)
        return {
            "caption": join_words([self._words[index] for index in ids]),
            "concepts" if self._parsers else "objects": objects if self._source else None,
            "speech": said if new_video.listens else None,
            "triples": [Triple(*fact[:4], label) for fact, label in facts] if self._retrieve else None,
        }

    def _regions(self, new_video: NewVideo, span: Span) -> tuple[Array, list[str], Array]:
        """The features, labels and scores of those that the model reads."""
        if self._source is None:
            return NO_FEATURES, [], np.zeros(0)
        if self._source == "spoken":
            labels = new_video.nouns(span, self._limits.region_frames)
            features, scores = np.zeros((len(labels), 0), np.float32), np.ones(len(labels), np.float32)
        else:
            found = (
                [self._parsers(new_video, span)]
                if self._parsers
                else new_video.detections(span, self._limits.region_frames)
            )
            labels = [label for frame in found for label in frame.labels]
            features = np.concatenate([frame.features for frame in found])
            scores = np.concatenate([frame.scores for frame in found])
        rows = best_scored(scores, self._limits.regions)
        return features[rows], [labels[row] for row in rows], scores[rows]

    def _learn(self, texts: Iterable[list[str]]) -> None:
        """A word that the dataset lacks gets its pretrained vector, as one that only the test split has."""
        if new := sorted({word for words in texts for word in words if word not in self._ids}):
            table, vectors = self._model.embed.words, torch.from_numpy(self._embed_words(new))
            table.unseen = torch.cat([table.unseen, vectors.to(self._device)])
            self._ids.update({word: index for index, word in enumerate(new, len(self._ids))})

    @cached_property
    def _embed_words(self) -> Any:
        return load_backend("words", Words(**self._folder.settings("words")))
