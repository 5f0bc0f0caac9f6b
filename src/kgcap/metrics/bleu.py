"""Corpus BLEU 1-4 (Papineni et al. 2002), with the closest reference length in the brevity penalty."""

import numpy as np

from kgcap.metrics.ngrams import MAX_ORDER, Corpus, Floats, Integers, Order

# coco-caption adds these to each ratio. They show in the sixth decimal when no long n-gram matches.
NUMERATOR_FLOOR = 1e-15
DENOMINATOR_FLOOR = 1e-9


def statistics(corpus: Corpus) -> Integers:
    """Return a row for each item: matched 1- to 4-grams, all its 1- to 4-grams, the reference length."""
    matched = [_clipped_matches(order, len(corpus)) for order in corpus.orders]
    proposed = [np.maximum(corpus.candidate_lengths - offset, 0) for offset in range(MAX_ORDER)]
    return np.column_stack([*matched, *proposed, _closest_lengths(corpus)])


def aggregate(rows: Integers) -> list[float]:
    """Return BLEU-1 to BLEU-4, times 100."""
    return from_sums(rows.sum(axis=0)).tolist()


def from_sums(sums: Floats) -> Floats:
    """The same for each row of summed statistics."""
    matched, proposed, reference_length = np.split(sums, [MAX_ORDER, 2 * MAX_ORDER], axis=-1)
    precisions = (matched + NUMERATOR_FLOOR) / (proposed + DENOMINATOR_FLOOR)
    shortfall = (reference_length + DENOMINATOR_FLOOR) / (proposed[..., :1] + NUMERATOR_FLOOR)
    means = np.cumprod(precisions, axis=-1) ** (1 / np.arange(1, MAX_ORDER + 1))
    return 100 * means * np.exp(np.minimum(0.0, 1 - shortfall))


def _clipped_matches(order: Order, items: int) -> Integers:
    """Count each candidate's n-grams, none more often than a single reference has it."""
    ceiling = np.zeros_like(order.candidates.count)
    np.maximum.at(ceiling, order.partner, order.references.count[order.shared])
    clipped = np.minimum(order.candidates.count, ceiling)
    return np.bincount(order.candidates.sentence, clipped, items).astype(np.int64)


def _closest_lengths(corpus: Corpus) -> Integers:
    """Pick each item's reference length nearest to its candidate's, the shorter on a tie."""
    items, lengths = corpus.reference_items, corpus.reference_lengths
    ranked = np.lexsort((lengths, np.abs(lengths - corpus.candidate_lengths[items]), items))
    return lengths[ranked[np.searchsorted(items, np.arange(len(corpus)))]]
