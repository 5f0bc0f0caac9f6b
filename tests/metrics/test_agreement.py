import random

import numpy as np
import pytest
from pycocoevalcap.cider.cider import Cider

from kgcap.metrics.agreement import document_frequencies, pairwise_cider


@pytest.mark.parametrize("seed", range(5))
def test_pairs_average_to_pycocoevalcaps_score_of_each_clip(seed):
    draw = random.Random(seed)

    def sentence():
        return draw.choices("abcdef", k=draw.randint(1, 12))

    references = [[sentence() for _ in range(draw.randint(1, 5))] for _ in range(12)]
    candidates = [sentence() for _ in references]
    _, expected = Cider().compute_score(
        {clip: [" ".join(words) for words in own] for clip, own in enumerate(references)},
        {clip: [" ".join(words)] for clip, words in enumerate(candidates)},
    )
    frequencies = document_frequencies(references)
    ours = [
        pairwise_cider([own[0], words], own, frequencies)[1].mean()
        for words, own in zip(candidates, references, strict=True)
    ]
    assert max(ours) > 0.5
    np.testing.assert_allclose(ours, expected, atol=1e-12)
