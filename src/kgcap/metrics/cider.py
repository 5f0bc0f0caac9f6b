"""CIDEr-D (Vedantam et al. 2015), with the scored items' references as the corpus of the IDF weights."""

from collections.abc import Sequence

import numpy as np

from kgcap.metrics.ngrams import MAX_ORDER, Corpus, Counts, Floats, Order, count_ngrams

LENGTH_SIGMA = 6.0


def cider(candidates: Sequence[Sequence[str]], references: Sequence[Sequence[Sequence[str]]]) -> float:
    """Return the corpus score, times 100, of tokenized candidates against each one's references."""
    return aggregate(statistics(count_ngrams(candidates, references)))


def statistics(corpus: Corpus) -> Floats:
    """Return each item's score, from 0 to 10."""
    items = corpus.reference_items
    similarity = sum(_clipped_cosines(corpus, order) for order in corpus.orders) / MAX_ORDER
    # coco-caption measures length in bigrams, so an empty sentence is as long as one of a single word.
    gap = np.maximum(corpus.candidate_lengths, 1)[items] - np.maximum(corpus.reference_lengths, 1)
    penalty = np.exp(-(gap**2) / (2 * LENGTH_SIGMA**2))
    return 10.0 * np.bincount(items, similarity * penalty) / np.bincount(items)


def aggregate(rows: Floats) -> float:
    return 100 * float(rows.mean())


def _clipped_cosines(corpus: Corpus, order: Order) -> Floats:
    """Compare each reference with its candidate on the TF-IDF weights of one n-gram length."""
    items = corpus.reference_items
    pairs = np.sort(items[order.references.sentence] * order.grams + order.references.gram)
    frequency = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % order.grams, minlength=order.grams)
    idf = np.log(len(corpus) / np.maximum(frequency, 1))
    candidate, candidate_norms = _weigh(order.candidates, idf, len(corpus))
    reference, reference_norms = _weigh(order.references, idf, len(items))
    products = np.minimum(candidate[order.partner], reference[order.shared]) * reference[order.shared]
    dots = np.bincount(order.references.sentence[order.shared], products, len(items))
    norms = candidate_norms[items] * reference_norms
    return np.divide(dots, norms, out=np.zeros(len(items)), where=norms > 0)


def _weigh(counts: Counts, idf: Floats, sentences: int) -> tuple[Floats, Floats]:
    weights = counts.count * idf[counts.gram]
    return weights, np.sqrt(np.bincount(counts.sentence, weights**2, sentences))
