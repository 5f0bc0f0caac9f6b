"""Rep@4: the share of a video's 4-grams that repeat an earlier one. Lower is better."""

import re
from collections.abc import Sequence

import numpy as np

from kgcap.metrics.ngrams import Floats

ORDER = 4


def statistics(videos: Sequence[Sequence[str]]) -> Floats:
    """Return each video's share, from its untokenized sentences."""
    return np.array([_repeated_share(sentences) for sentences in videos])


def aggregate(rows: Floats) -> float:
    return 100 * float(rows.mean())


def _repeated_share(sentences: Sequence[str]) -> float:
    grams = [
        tuple(words[start : start + ORDER])
        for words in map(_words, sentences)
        for start in range(len(words) - ORDER + 1)
    ]
    return 1 - len(set(grams)) / len(grams) if grams else 0.0


def _words(sentence: str) -> list[str]:
    # Cut at spaces alone, so that a leading one makes an empty first word. Published figures count it,
    # and ActivityNet's sentences often have one.
    return re.split(" +", sentence.replace("\xa0", " ").removesuffix(".").rstrip(" ").replace(",", " "))
