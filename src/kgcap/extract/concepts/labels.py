"""CAT's concept labels, which are the nouns and verbs of a clip's captions, and their statistics."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from kgcap.config.backends import load_backend
from kgcap.config.keys import keyed
from kgcap.config.schema import Concepts
from kgcap.data.controls import strangers
from kgcap.data.wordpieces import Pieces
from kgcap.errors import KgcapError
from kgcap.extract.concepts.wordpieces import read_pieces
from kgcap.store.clips import Clip, read_clips
from kgcap.store.concepts import MARKS, ConceptLabels, write_labels
from kgcap.store.files import write_json
from kgcap.utils.progress import progress
from kgcap.utils.scripts import is_not_latin, mostly

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labelled:
    clip: Clip
    concepts: list[str]
    dropped: set[str]  # nouns and verbs that are not one whole WordPiece


def label_concepts(clips: Path, settings: Concepts, labels: Path, statistics: Path) -> None:
    """Training reads `labels`, which only training captions reach. `statistics` is for scoring alone.

    Under a control, every clip has labels, with those of most captions first.
    """
    pieces, tagger = Pieces(read_pieces(settings.model)), load_backend("concepts", settings)
    splits: dict[str | None, list[Labelled]] = {}
    _check_script(annotated := read_clips(clips))
    for clip in progress(annotated, "clips"):
        kept, dropped = whole_pieces(tagger.concepts(clip.captions), pieces)
        splits.setdefault(clip.split, []).append(Labelled(clip, sorted(kept), dropped))
    summaries = {split: _summary(items) for split, items in splits.items()}
    training = splits.pop("train", [])
    names = _used(training, pieces) if settings.vocabulary == "training" else pieces.names
    by_clip = {item.clip.id: item.concepts for item in training}
    if settings.control != "none":
        known = {concept for item in training for concept in item.concepts}
        for own in ([item.clip for item in items] for items in (training, *splits.values())):
            places = strangers(own) if settings.control == "shuffled" else range(len(own))
            for clip, place in zip(progress(own, "clips"), places, strict=True):
                each = (whole_pieces(tagger.concepts([text]), pieces)[0] for text in own[place].captions)
                votes = Counter(concept for concepts in each for concept in sorted(concepts & known))
                by_clip[clip.id] = [concept for concept, _ in votes.most_common()]
    stated = keyed("concepts", settings.model_dump())
    write_labels(labels, stated, ConceptLabels(names, by_clip))

    counts = Counter(concept for item in training for concept in item.concepts)
    content = {
        "splits": summaries,
        "frequent": sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])),
        "references": {item.clip.id: item.concepts for items in splits.values() for item in items},
    }
    write_json(statistics, "concept statistics", stated, content)
    log.info("%d training clips have %d concepts, among %d pieces", len(training), len(counts), len(names))


def whole_pieces(words: Iterable[str], pieces: Pieces) -> tuple[set[str], set[str]]:
    """The words that are one WordPiece, spelt as that piece is (café as cafe), and the other words."""
    kept, dropped = set(), set()
    for word in words:
        ids = pieces.encode(word)
        if len(ids) == 1 and pieces.names[ids[0]] not in MARKS:
            kept.add(pieces.names[ids[0]])
        else:
            dropped.add(word)
    return kept, dropped


def _check_script(clips: list[Clip]) -> None:
    captions = [caption for clip in clips for caption in clip.captions]
    if mostly(is_not_latin, captions):
        raise KgcapError(
            f"The captions are not in Latin script, as in {next(filter(is_not_latin, captions))!r:.80}, and "
            "CAT's concepts and WordPieces are English. Set `captioner.backend: textkg`, without concepts."
        )


def _used(training: list[Labelled], pieces: Pieces) -> list[str]:
    """WordPiece takes the longest match, so these split the training captions just as all pieces do."""
    used = set(MARKS)
    for item in training:
        used.update(item.concepts)
        used.update(pieces.names[index] for caption in item.clip.captions for index in pieces.encode(caption))
    return [name for name in pieces.names if name in used]


def _summary(items: list[Labelled]) -> dict[str, float]:
    return {
        "clips": len(items),
        "captions_per_clip": fmean(len(item.clip.captions) for item in items),
        "concepts_per_clip_unfiltered": fmean(len(item.concepts) + len(item.dropped) for item in items),
        "concepts_per_clip": fmean(len(item.concepts) for item in items),
        "distinct_concepts": len({concept for item in items for concept in item.concepts}),
        "distinct_dropped": len({word for item in items for word in item.dropped}),
        "total_dropped": sum(len(item.dropped) for item in items),
    }
