"""One clip's features, labels, triples and speech as TextKG's arrays, in training and for a new video."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import torch

from kgcap.config.schema import Tokens
from kgcap.data.words import label_words, split_words
from kgcap.models.textkg.tokens import Context
from kgcap.store.knowledge import Retrieved
from kgcap.store.vocabulary import UNKNOWN
from kgcap.training.arrays import Array, id_rows, stack_padded

NO_FEATURES = np.zeros((0, 0), np.float32)


class ContextMaker:
    def __init__(self, ids: Mapping[str, int], relations: Sequence[str], limits: Tokens) -> None:
        self._relations = {name: index for index, name in enumerate(relations, start=1)}
        self._limits = limits
        self.encode = lru_cache(2**18)(lambda text: [ids.get(word, UNKNOWN) for word in split_words(text)])
        self._encode_label = lru_cache(None)(lambda label: [ids[word] for word in label_words(label)])

    def transcript(self, said: str) -> list[int]:
        return self.encode(said)[: self._limits.transcript_words]

    def arrays(
        self, video: Array, regions: Array, labels: Sequence[str], retrieved: Retrieved, said: str
    ) -> tuple[Array, ...]:
        """In the order of a Context's fields. `labels` has one for each region."""
        row_of = {label: row for row, label in enumerate(dict.fromkeys(labels))}
        rows = np.array([row_of[label] for label in labels], np.int64)
        facts = [[fact for fact, _ in retrieved.get(label, [])] for label in row_of]
        far_ends = [id_rows([self.encode(fact.far_end) for fact in own]) for own in facts]
        return (
            video,
            np.ones(len(video), bool),
            regions,
            np.ones(len(regions), bool),
            id_rows([self._encode_label(label) for label in row_of])[rows],
            stack_padded(far_ends)[rows] if labels else np.zeros((0, 0, 0), np.int64),
            id_rows([[self._relations.get(fact.directed_relation, 0) for fact in own] for own in facts])[
                rows
            ],
            np.array(self.transcript(said), np.int64),
        )


def as_batch(clips: Sequence[tuple[Array, ...]]) -> Context:
    return Context(*(torch.from_numpy(stack_padded(part)) for part in zip(*clips, strict=True)))


def best_scored(scores: Array, limit: int) -> Array:
    """The places of the best regions, in their own order."""
    return np.sort(np.argsort(-scores, kind="stable")[:limit])
