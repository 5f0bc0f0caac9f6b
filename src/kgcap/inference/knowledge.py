"""Retrieval for one clip at a time, from the graphs in a model's folder."""

from collections.abc import Iterable
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from kgcap.inference.folder import Folder
from kgcap.knowledge.candidates import find_candidates, in_words
from kgcap.knowledge.retrieval import by_speech, by_weight
from kgcap.knowledge.sbert import Encoder, Vectors
from kgcap.store.graphs import read_graph
from kgcap.store.knowledge import Fact, Retrieved

LABELS_KEPT = 256


class Retriever:
    def __init__(self, folder: Folder) -> None:
        settings = folder.settings("knowledge")
        self._model, self._count = settings["model"], settings["per_region"]
        files = {name: folder.files.get(f"{name}_graph") for name in ("general", "specific")}
        self._graphs = {name: read_graph(file) for name, file in files.items() if file}
        self._facts = lru_cache(LABELS_KEPT)(self._find)
        self._vectors = lru_cache(LABELS_KEPT)(self._embed_facts)

    def __call__(self, labels: Iterable[str], said: str) -> Retrieved:
        found = {label: facts for label in labels if (facts := self._facts(label))}
        if not (self._model and said and found):
            return {label: by_weight(facts, self._count) for label, facts in found.items()}
        (query,) = self._embed([said])
        return {label: by_speech(found[label], *self._vectors(label), query, self._count) for label in found}

    @cached_property
    def _embed(self) -> Encoder:
        return Encoder(self._model, "retrieval.model")

    def _find(self, label: str) -> list[Fact]:
        return find_candidates([label], self._graphs)[label]

    def _embed_facts(self, label: str) -> tuple[NDArray[np.int64], Vectors]:
        texts, rows = np.unique([in_words(fact) for fact in self._facts(label)], return_inverse=True)
        return rows, self._embed(texts.tolist())
