"""The retrieval stage: for each region label of a clip, the triples that fit the clip best."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kgcap.config.schema import Retrieval
from kgcap.data import controls
from kgcap.data.alignment import clip_labels, spoken
from kgcap.data.arrays import Array
from kgcap.data.clip_inputs import mean_picture
from kgcap.data.function_words import FUNCTION_WORDS
from kgcap.data.stored_clips import StoredClips
from kgcap.data.words import split_words
from kgcap.knowledge.candidates import find_candidates, in_words
from kgcap.knowledge.sbert import Encoder
from kgcap.store.arrays import Shards
from kgcap.store.clips import read_clips
from kgcap.store.graphs import read_graph
from kgcap.store.knowledge import Fact, Retrieved, write_knowledge
from kgcap.store.sources import Sources
from kgcap.store.transcripts import Segment, read_transcripts
from kgcap.utils.progress import progress

FRAMES_WEIGHT = 5  # CLIP's cosines spread a fifth as far as SBERT's
HEARD_BONUS = 1

log = logging.getLogger(__name__)


class Query(NamedTuple):
    """What a clip's triples are ranked by. With none of it, they are taken by weight."""

    labels: Sequence[str]
    said: str = ""
    picture: Array | None = None
    heard: frozenset[str] = frozenset()  # the words said in the rest of the video alone


def heard_elsewhere(segments: Sequence[Segment], said: str) -> frozenset[str]:
    words = {word for segment in segments for word in split_words(segment.text)}
    return frozenset(words - {*split_words(said)} - FUNCTION_WORDS)


class _Space:
    """The vectors of each label's facts. A distinct triple is embedded once."""

    def __init__(self, load: Callable[[], Callable[[Sequence[str]], Array]]) -> None:
        self._load, self._rows = load, dict[str, Array]()
        self._vectors: dict[str, Array] = {}

    @cached_property
    def embed(self) -> Callable[[Sequence[str]], Array]:
        return self._load()

    def add(self, texts: Mapping[str, Array]) -> None:
        """`texts` has each label's facts in words."""
        new = {label: own for label, own in texts.items() if label not in self._rows}
        if distinct := sorted({text for own in new.values() for text in own}):
            vectors, names = self.embed(distinct).astype(np.float32), np.array(distinct, object)
            for label, own in new.items():
                self._vectors[label], self._rows[label] = vectors, names.searchsorted(own)

    def cosines(self, label: str, vector: Array) -> Array:
        return self._vectors[label][self._rows[label]] @ vector


class Retriever:
    """For the workflow's clips, all at once, and for a new video's one by one."""

    def __init__(self, graphs: Mapping[str, pa.Table], settings: Retrieval, clip_model: str = "") -> None:
        """Without `settings.model`, nothing is ranked by speech."""
        self._graphs, self._settings, self._clip_model = graphs, settings, clip_model
        self.facts, self._texts = dict[str, list[Fact]](), dict[str, Array]()
        self._ties, self._far = dict[str, Array](), dict[str, list[list[str]]]()
        self._speech = _Space(lambda: Encoder(settings.model, "retrieval.model"))
        self._frames = _Space(self._text_tower)

    def __call__(self, queries: Sequence[Query]) -> Iterator[Retrieved]:
        if new := {label for query in queries for label in query.labels} - self.facts.keys():
            for label, facts in find_candidates(new, self._graphs).items():
                self.facts[label], self._texts[label] = facts, np.array([*map(in_words, facts)], object)
                self._ties[label] = np.unique(self._texts[label], return_inverse=True)[1]
        speaking = [query for query in queries if query.said and self._settings.model]
        self._speech.add(texts := self._texts_of(speaking))
        self._frames.add(self._texts_of(query for query in queries if query.picture is not None))
        said = [query.said for query in speaking]
        vectors = dict(zip(said, self._speech.embed(said), strict=True)) if texts else {}
        for query in progress(queries, "clips"):
            labels = [label for label in query.labels if self.facts[label]]
            yield {label: self._best(label, query, vectors.get(query.said)) for label in labels}

    def _best(self, label: str, query: Query, said: Array | None) -> list[tuple[Fact, float]]:
        """Each with its cosine to the speech or else to the frames. The order of text breaks ties."""
        facts = self.facts[label]
        cosines, scores, ties = np.full(len(facts), np.nan), np.zeros(len(facts)), np.arange(len(facts))
        if query.picture is not None:
            cosines, ties = self._frames.cosines(label, query.picture), self._ties[label]
            scores += FRAMES_WEIGHT * cosines
        if said is not None:
            cosines, ties = self._speech.cosines(label, said), self._ties[label]
            scores += cosines
        if query.heard:
            if label not in self._far:
                self._far[label] = [split_words(fact.far_end) for fact in facts]
            scores += HEARD_BONUS * np.array([query.heard.issuperset(own) for own in self._far[label]])
        best = np.lexsort((ties, -scores))[: self._settings.per_region]
        return [(facts[index], float(cosines[index])) for index in best]

    def _texts_of(self, queries: Iterable[Query]) -> dict[str, Array]:
        return {label: self._texts[label] for query in queries for label in query.labels if self.facts[label]}

    def _text_tower(self) -> Callable[[Sequence[str]], Array]:
        from kgcap.knowledge.clip_text import TextEncoder

        return TextEncoder(self._clip_model)


def retrieve_knowledge(sources: Sources, settings: Retrieval, output: Path, clip_model: str = "") -> None:
    regions, speech = Shards(sources.regions, "regions"), read_transcripts(sources.transcripts)
    features = StoredClips(Sources(sources.clips, sources.appearance)) if sources.appearance else None
    clips = [clip for clip in read_clips(sources.clips) if clip.video in regions]
    queries = []
    for clip in progress(clips, "clips"):
        said = spoken(speech[clip.video], clip.start, clip.end)
        queries.append(
            Query(
                clip_labels(regions[clip.video], clip.start, clip.end),
                said,
                mean_picture(features, clip) if features and clip.video in features.ends else None,
                heard_elsewhere(speech[clip.video], said) if settings.by_video else frozenset(),
            )
        )
    files = {"general": sources.general_graph, "specific": sources.specific_graph}
    retriever = Retriever(
        {name: read_graph(own[0]) for name, own in files.items() if own}, settings, clip_model
    )
    found: Iterable[Retrieved] = retriever(queries)
    if settings.control == "shuffled":
        own = list(found)
        places = controls.strangers(clips)
        found = (controls.borrowed(query.labels, own[at]) for query, at in zip(queries, places, strict=True))
    elif settings.control == "oracle":
        pairs = zip(queries, clips, strict=True)
        found = (controls.answers(query.labels, clip, settings.per_region) for query, clip in pairs)
    stored = {"model": settings.model or None, "per_region": settings.per_region}
    write_knowledge(output, stored, zip((clip.id for clip in clips), found, strict=True))
    ranked = sum(bool(query.said and settings.model) for query in queries)
    log.info("%d of %d clips are ranked by their speech", ranked, len(clips))
    if bare := sorted(label for label, facts in retriever.facts.items() if not facts):
        log.info("no triple for %d of %d labels: %s", len(bare), len(retriever.facts), "; ".join(bare[:50]))
