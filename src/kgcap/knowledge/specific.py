"""The specific graph: phrases heard in the speech, weighted by how often. It never sees a caption."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from kgcap.config.backends import load_backend
from kgcap.config.schema import SpecificGraph
from kgcap.store.clips import read_clips
from kgcap.store.graphs import write_graph
from kgcap.store.transcripts import read_transcripts
from kgcap.utils.progress import progress

log = logging.getLogger(__name__)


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
    log.info("%d edges from %d phrases", len(edges), counts.total())
    write_graph(output, settings.model_dump(), edges)
