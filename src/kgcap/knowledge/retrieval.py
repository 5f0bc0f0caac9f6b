"""The retrieval stage: for each region label of a clip, the triples closest to what is said in it."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kgcap.data.alignment import clip_labels, spoken
from kgcap.knowledge.candidates import find_candidates, in_words
from kgcap.knowledge.sbert import Encoder, Vectors
from kgcap.store.arrays import Shards
from kgcap.store.clips import read_clips
from kgcap.store.graphs import read_graph
from kgcap.store.knowledge import Fact, Retrieved, write_knowledge
from kgcap.store.sources import Sources
from kgcap.store.transcripts import read_transcripts
from kgcap.utils.progress import progress

log = logging.getLogger(__name__)


def by_speech(
    facts: Sequence[Fact], rows: NDArray[np.int64], triples: Vectors, said: Vectors, count: int
) -> list[tuple[Fact, float]]:
    """`rows` has each fact's row of `triples`, which are in order of text. That order breaks ties."""
    cosines = triples[rows] @ said
    return [(facts[index], float(cosines[index])) for index in np.lexsort((rows, -cosines))[:count]]


def by_weight(facts: Sequence[Fact], count: int) -> list[tuple[Fact, float]]:
    return [(fact, np.nan) for fact in facts[:count]]


def retrieve_knowledge(sources: Sources, model: str | None, per_region: int, output: Path) -> None:
    """Without a ranking `model`, and for a clip without speech, triples are taken by weight."""
    regions, speech = Shards(sources.regions, "regions"), read_transcripts(sources.transcripts)
    clips = [clip for clip in read_clips(sources.clips) if clip.video in regions]
    labels = {
        clip.id: clip_labels(regions[clip.video], clip.start, clip.end) for clip in progress(clips, "clips")
    }
    graphs = {"general": sources.general_graph, "specific": sources.specific_graph}
    candidates = find_candidates(
        set().union(*labels.values()), {name: read_graph(paths[0]) for name, paths in graphs.items() if paths}
    )
    said = {c.id: text for c in clips if model and (text := spoken(speech[c.video], c.start, c.end))}

    # Each distinct triple is embedded once.
    to_rank = {label for clip in said for label in labels[clip]}
    texts = sorted({in_words(fact) for label in to_rank for fact in candidates[label]})
    row_of = {text: row for row, text in enumerate(texts)}
    rows = {label: np.array([row_of[in_words(fact)] for fact in candidates[label]], int) for label in to_rank}
    triples, queries = np.empty((0, 0), np.float32), {}
    if model and texts:
        embed = Encoder(model, "retrieval.model")
        triples, queries = embed(texts), dict(zip(said, embed(list(said.values())), strict=True))

    def retrieve() -> Iterator[tuple[str, Retrieved]]:
        for clip in progress(labels, "clips"):
            retrieved = {}
            for label in labels[clip]:
                facts = candidates[label]
                if clip in queries:
                    retrieved[label] = by_speech(facts, rows[label], triples, queries[clip], per_region)
                else:
                    retrieved[label] = by_weight(facts, per_region)
            yield clip, retrieved

    write_knowledge(output, {"model": model, "per_region": per_region}, retrieve())
    log.info("%d of %d clips ranked by speech, among %d triples", len(queries), len(clips), len(texts))
    if bare := sorted(label for label, facts in candidates.items() if not facts):
        log.info("no triple for %d of %d labels: %s", len(bare), len(candidates), "; ".join(bare[:50]))
