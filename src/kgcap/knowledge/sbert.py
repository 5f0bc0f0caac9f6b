"""Sentence and word vectors from SBERT."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kgcap.config import checkpoints
from kgcap.config.schema import Words
from kgcap.extract.weights.pretrained import loading, model_files, model_folder
from kgcap.utils.device import best_device
from kgcap.utils.progress import progress

Vectors = NDArray[np.float32]
TEXTS_AT_ONCE = 2048


def fetch(model: str) -> list[Path]:
    return model_files(checkpoints.sbert(model), "words.model or retrieval.model")


class Encoder:
    def __init__(self, name: str, key: str) -> None:
        folder = model_folder(name, fetch)
        from sentence_transformers import SentenceTransformer  # takes seconds, and a download needs none

        with loading(name, key):
            self._model = SentenceTransformer(str(folder), device=str(best_device()))

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors. A text longer than the model's window is the mean of its pieces, by their length."""
        vectors = np.zeros((len(texts), self._model.get_embedding_dimension() or 0), np.float32)
        for first in progress(range(0, len(texts), TEXTS_AT_ONCE), "batches"):
            pieces = [
                (row, piece, length)
                for row, text in enumerate(texts[first : first + TEXTS_AT_ONCE], first)
                for piece, length in self.pieces(text)
            ]
            rows, parts, lengths = zip(*pieces, strict=True)
            embedded = self._model.encode(
                list(parts), batch_size=128, normalize_embeddings=True, show_progress_bar=False
            )
            np.add.at(vectors, list(rows), embedded * np.array(lengths, np.float32)[:, None])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def pieces(self, text: str) -> list[tuple[str, int]]:
        """The text cut between words so that each piece fits the window, with each piece's tokens."""
        tokenizer = self._model.tokenizer
        room = (self._model.max_seq_length or 0) - tokenizer.num_special_tokens_to_add()
        words = text.split() or [""]
        pieces, first, length = [], 0, 0
        for index, tokens in enumerate(
            tokenizer(words, add_special_tokens=False, verbose=False)["input_ids"]
        ):
            if length and length + len(tokens) > room:
                pieces.append((" ".join(words[first:index]), length))
                first, length = index, 0
            length += len(tokens)
        return [*pieces, (" ".join(words[first:]), max(length, 1))]


def load(settings: Words) -> Callable[[Sequence[str]], Vectors]:
    return Encoder(settings.model, "words.model")
