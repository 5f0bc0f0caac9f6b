"""The general graph: ConceptNet's edges that touch a keyword of the training clips, and the user's own."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from textblob.en.inflect import singularize

from kgcap.config.schema import GeneralGraph
from kgcap.data.alignment import spoken
from kgcap.data.function_words import FUNCTION_WORDS
from kgcap.data.words import split_words
from kgcap.knowledge.conceptnet import graph_files, read_edges
from kgcap.store.clips import read_clips
from kgcap.store.concepts import read_labels
from kgcap.store.graphs import Edge, Triple, write_edges
from kgcap.store.transcripts import read_transcripts
from kgcap.utils.progress import progress

LONGEST_KEYWORD = 3
NO_KEYWORD = "touches no word of the training captions or speech (`general_graph.keywords: none` keeps it)"

log = logging.getLogger(__name__)


def keywords(texts: Iterable[str]) -> set[str]:
    """Runs of up to three words that begin and end with a content word, and the singular of each."""
    found = set()
    for text in texts:
        words = split_words(text)
        content = [word not in FUNCTION_WORDS for word in words]
        found |= {
            " ".join(words[first : last + 1])
            for first in range(len(words))
            for last in range(first, min(first + LONGEST_KEYWORD, len(words)))
            if content[first] and content[last]
        }
    # The rules make "olife" of "olives", so the word less its s is tried too. A wrong guess matches nothing.
    singulars = {
        word: {singularize(word), word.removesuffix("s")}
        for word in found
        if " " not in word and word.endswith(("s", "men")) and not word.endswith("ss")
    }
    for start, space, last in [keyword.rpartition(" ") for keyword in found]:
        found.update(start + space + singular for singular in singulars.get(last, ()))
    return found - FUNCTION_WORDS


def export_general_graph(
    settings: GeneralGraph,
    clips: Path,
    transcripts: Sequence[Path],
    output: Path,
    concepts: Sequence[Path] = (),
) -> None:
    """`concepts` has the label file of a run whose regions are predicted concepts. All are keywords."""
    files = graph_files(settings)
    wanted = _wanted(clips, transcripts, concepts) if any(files.values()) else set()
    edges = (edge for file, is_cut in files.items() for edge in _kept(file, wanted if is_cut else None))
    stored = {"source": ", ".join(file.name for file in files), "keywords": len(wanted)}
    # Senses of a word fold into one node, and their edges into the heaviest.
    log.info("the graph has %d distinct edges", write_edges(output, stored, edges))


def _wanted(clips: Path, transcripts: Sequence[Path], concepts: Sequence[Path]) -> set[str]:
    speech = read_transcripts(transcripts)
    wanted = keywords(
        text
        for clip in progress([clip for clip in read_clips(clips) if clip.split == "train"], "clips")
        for text in (*clip.captions, spoken(speech[clip.video], clip.start, clip.end))
    )
    return wanted | {word for path in concepts for own in read_labels(path).labels.values() for word in own}


def _kept(file: Path, wanted: set[str] | None) -> Iterator[Edge]:
    counts, first, kept = Counter[str](), dict[str, Triple](), 0

    def drop(reason: str, triple: Triple) -> None:
        counts[reason] += 1
        first.setdefault(reason, triple)

    for edge in progress(read_edges(file, drop), "English edges"):
        if wanted is None or edge[0] in wanted or edge[2] in wanted:
            kept += 1
            yield edge
        else:
            drop(NO_KEYWORD, edge[:3])
    log.info("%s: %d edges are kept", file.name, kept)
    for reason, count in counts.items():
        log.info(
            "%s: dropped %d, such as %.200r, which %s", file.name, count, ", ".join(first[reason]), reason
        )
