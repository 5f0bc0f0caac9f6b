"""The words stage: every word that a run's model will read or write, with its pretrained vector."""

import logging
from collections import Counter
from pathlib import Path

import numpy as np

from kgcap.config.backends import load_backend
from kgcap.config.schema import Words
from kgcap.data.alignment import clip_labels, spoken
from kgcap.data.words import label_words, split_words
from kgcap.errors import KgcapError
from kgcap.store.arrays import Shards
from kgcap.store.clips import Clip, read_clips
from kgcap.store.knowledge import Fact, Knowledge
from kgcap.store.memory import read_recalled
from kgcap.store.sources import Sources
from kgcap.store.transcripts import read_transcripts
from kgcap.store.vocabulary import MARKS, Vocabulary, write_vocabulary
from kgcap.utils.progress import progress

log = logging.getLogger(__name__)


def embed_words(sources: Sources, settings: Words, output: Path, wide: bool = False) -> None:
    """Of the captions, only those of the training clips are read. `wide` adds the speech around the clips."""
    clips = read_clips(sources.clips)
    training = [clip for clip in clips if clip.split == "train"]
    counts = Counter(
        word for clip in progress(training, "clips") for text in clip.captions for word in split_words(text)
    )
    writable = sorted(word for word, count in counts.items() if count >= settings.min_count)
    if not writable:
        raise KgcapError(
            f"No word occurs {settings.min_count} or more times in the captions of the {len(training)} "
            "training clips. Lower `words.min_count`, or add training clips."
        )

    regions, speech = Shards(sources.regions, "regions"), read_transcripts(sources.transcripts)
    knowledge = [Knowledge(path) for path in sources.knowledge]
    recalled = read_recalled(sources.memory[0]) if sources.memory else {}

    def read_in(clips: list[Clip]) -> tuple[set[str], set[str]]:
        words: set[str] = set()
        labels: set[str] = set()
        facts: set[Fact] = set()
        for clip in progress(clips, "clips"):
            words.update(split_words(spoken(speech[clip.video], clip.start, clip.end)))
            if clip.id in recalled:
                words.update(word for text in recalled[clip.id].nearest() for word in split_words(text))
            if clip.video in regions:
                labels.update(clip_labels(regions[clip.video], clip.start, clip.end))
            for store in knowledge:
                facts.update(fact for ranked in store.of(clip.id).values() for fact, _ in ranked)
        for video in {clip.video for clip in clips} if wide else ():
            words.update(split_words(spoken(speech[video], None, None)))
        words.update(word for label in labels for word in label_words(label))
        words.update(word for fact in facts for word in split_words(fact.far_end))
        return words, {fact.directed_relation for fact in facts}

    seen, relations = read_in(training)
    trained = [*MARKS, *writable, *sorted(seen - set(writable))]
    unseen = sorted(read_in([clip for clip in clips if clip.split != "train"])[0] - set(trained))
    # Embedded apart, so that no batch of the words that are trained depends on the other splits.
    embed = load_backend("words", settings)
    vectors = np.concatenate([embed(trained), embed(unseen)])
    log.info(
        "%d words to write, %d seen in training, %d more to read",
        len(writable),
        len(trained) - len(MARKS),
        len(unseen),
    )
    write_vocabulary(
        output,
        settings.model_dump(),
        Vocabulary([*trained, *unseen], len(MARKS) + len(writable), len(trained), sorted(relations), vectors),
    )
