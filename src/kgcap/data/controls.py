"""What an experiment's controls give a clip in place of its own knowledge."""

from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np

from kgcap.data.function_words import FUNCTION_WORDS
from kgcap.data.words import split_words
from kgcap.store.clips import Clip
from kgcap.store.knowledge import Fact, Retrieved


def strangers(clips: Sequence[Clip]) -> list[int]:
    """For each clip, the place of another. It is of another video, unless one video has most of the clips."""
    videos = sorted({clip.video for clip in clips})
    rank = dict(zip(videos, np.random.default_rng(0).permutation(len(videos)).tolist(), strict=True))
    order = np.argsort([rank[clip.video] for clip in clips], kind="stable")
    places = np.empty_like(order)
    places[order] = np.roll(order, len(order) // 2)
    return places.tolist()


def borrowed(labels: Sequence[str], theirs: Retrieved) -> Retrieved:
    """Another clip's triples, hung on these labels."""
    return dict(zip(labels, cycle([ranked for ranked in theirs.values() if ranked]), strict=False))


def answers(labels: Sequence[str], clip: Clip, per_region: int) -> Retrieved:
    """Triples that hold the content words of the clip's own captions, the commonest first."""
    counts = Counter(word for text in clip.captions for word in dict.fromkeys(split_words(text)))
    words = [word for word, _ in counts.most_common() if word not in FUNCTION_WORDS]
    dealt = cycle(words)  # again and again, since a model may read only some of the labels
    return {
        label: [
            (Fact(label, "RelatedTo", word, "general", "head"), np.nan)
            for word in islice(dealt, min(per_region, len(words)))
        ]
        for label in labels
    }
