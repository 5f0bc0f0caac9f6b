"""The specific graph: phrases heard in the speech, weighted by how often. It never sees a caption."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from kgcap.config.backends import load_backend
from kgcap.config.keys import keyed
from kgcap.config.schema import SpecificGraph
from kgcap.store.clips import read_clips
from kgcap.store.graphs import Triple, write_graph
from kgcap.store.transcripts import read_transcripts
from kgcap.utils.progress import progress

LEAST_PARTNERS = 4

log = logging.getLogger(__name__)


def supported(counts: dict[Triple, int]) -> dict[Triple, int]:
    """A recogniser's mistakes are heard once, and most look like two nouns that happen to meet."""
    heads, tails = (Counter((edge[end], edge[1]) for edge in counts) for end in (0, 2))
    return {
        (head, relation, tail): count
        for (head, relation, tail), count in counts.items()
        if count > 1
        or (relation != "NounNoun" and min(heads[head, relation], tails[tail, relation]) >= LEAST_PARTNERS)
    }


def build_specific_graph(
    transcripts: Sequence[Path], clips: Path | None, settings: SpecificGraph, output: Path
) -> None:
    """With `clips`, only videos that have a training clip are heard."""
    phrases = load_backend("specific_graph", settings)
    speech = read_transcripts(transcripts)
    videos = {clip.video for clip in read_clips(clips) if clip.split == "train"} if clips else set(speech)
    texts = (segment.text for video in progress(sorted(videos), "videos") for segment in speech[video])
    counts = Counter((head, relation, tail) for head, relation, tail in phrases(texts) if head != tail)
    edges = {edge: count for edge, count in counts.items() if count >= settings.min_count}
    edges = supported(edges) if settings.supported else edges
    log.info("%d edges from %d phrases", len(edges), counts.total())
    write_graph(output, keyed("specific_graph", settings.model_dump()), edges)
