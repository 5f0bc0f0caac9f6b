"""BLEU, ROUGE-L and CIDEr against pycocoevalcap. Each clip's first caption is scored against its others."""

from collections.abc import Iterator

import numpy as np
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from kgcap.evaluation.scoring.references import read_references
from kgcap.metrics import bleu, cider, rouge
from kgcap.metrics.ngrams import count_ngrams
from kgcap.metrics.ptb import tokenize_all
from pairs.inputs import DEMO, REAL
from pairs.timing import Result, agreed, compare, race


def metrics() -> Iterator[Result]:
    """Both sides start from tokenized text, so that Java's start does not count against the peer."""
    path = REAL / "msrvtt/annotations/test_videodatainfo.json.zip" if REAL else DEMO / "captions.csv"
    (read,) = read_references(path, "micro")
    texts = [[" ".join(words) for words in tokenize_all(clip.captions)] for clip in read.clips]

    def ours(_: int) -> list[float]:
        candidates = [own[0].split() for own in texts]
        references = [[text.split() for text in own[1:]] for own in texts]
        corpus = count_ngrams(candidates, references)
        return [
            *bleu.aggregate(bleu.statistics(corpus)),
            rouge.aggregate(rouge.statistics(candidates, references)),
            cider.aggregate(cider.statistics(corpus)),
        ]

    def peer(_: int) -> list[float]:
        pair = {n: own[1:] for n, own in enumerate(texts)}, {n: own[:1] for n, own in enumerate(texts)}
        scores = [
            *Bleu(4).compute_score(*pair, verbose=0)[0],
            *(own.compute_score(*pair)[0] for own in (Rouge(), Cider())),
        ]
        return [100 * score for score in scores]

    own, other = race(ours, peer)
    gap = np.abs(np.subtract(own.outputs, other.outputs)).max()
    agreement = agreed(gap <= 1e-6, f"scores of {len(texts):,} clips within {gap:.0e}")
    yield compare(
        "BLEU, ROUGE-L and CIDEr, against pycocoevalcap", 5, own.seconds, other.seconds, "s", agreement
    )
