"""The general graph: ConceptNet's edges that touch a keyword of the training clips."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from textblob.en.inflect import singularize

from kgcap.data.alignment import spoken
from kgcap.data.words import split_words
from kgcap.knowledge.conceptnet import read_edges
from kgcap.knowledge.function_words import FUNCTION_WORDS
from kgcap.store.clips import read_clips
from kgcap.store.concepts import read_labels
from kgcap.store.graphs import write_edges
from kgcap.store.transcripts import read_transcripts
from kgcap.utils.progress import progress

LONGEST_KEYWORD = 3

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
    source: Path, clips: Path, transcripts: Sequence[Path], output: Path, concepts: Sequence[Path] = ()
) -> None:
    """`concepts` has the label file of a run whose regions are predicted concepts. All are keywords."""
    speech = read_transcripts(transcripts)
    wanted = keywords(
        text
        for clip in progress([clip for clip in read_clips(clips) if clip.split == "train"], "clips")
        for text in (*clip.captions, spoken(speech[clip.video], clip.start, clip.end))
    )
    wanted.update(word for path in concepts for own in read_labels(path).labels.values() for word in own)
    edges = progress(read_edges(source), "English edges")
    kept = (edge for edge in edges if edge[0] in wanted or edge[2] in wanted)
    # Senses of a word fold into one node, and their edges into the heaviest.
    count = write_edges(output, {"source": source.name, "keywords": len(wanted)}, kept)
    log.info("%d edges touch the %d keywords", count, len(wanted))
