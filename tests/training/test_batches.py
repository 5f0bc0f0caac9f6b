from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgcap.config.schema import Training
from kgcap.store.clips import Clip
from kgcap.training.batches import epoch_batches
from kgcap.training.trainer import rate_factor


def clips_with(counts):
    return [
        Clip(str(clip), "v", None, None, "train", tuple(f"{clip} {index}" for index in range(count)))
        for clip, count in enumerate(counts)
    ]


@given(st.lists(st.integers(1, 9), min_size=1, max_size=40), st.integers(1, 5), st.integers(1, 10))
def test_every_epoch_has_each_pair_once_and_the_same_number_of_steps(counts, size, per_pass):
    clips, settings = clips_with(counts), Training(batch_size=size, captions_per_pass=per_pass)
    epochs = [epoch_batches(clips, counts, settings, epoch) for epoch in (1, 2)]
    assert len(epochs[0]) == len(epochs[1])
    pairs = Counter((item.clip.id, text) for batch in epochs[1] for item in batch for text in item.captions)
    assert pairs == Counter((clip.id, text) for clip in clips for text in clip.captions)
    assert all(len(batch) <= size and len(item.captions) <= per_pass for batch in epochs[1] for item in batch)


def test_batches_hold_clips_of_similar_length():
    lengths = np.random.default_rng(0).integers(10, 500, 600).tolist()
    batches = epoch_batches(clips_with([1] * 600), lengths, Training(), 1)
    padded = sum(len(batch) * max(lengths[int(item.clip.id)] for item in batch) for batch in batches)
    assert padded < 1.1 * sum(lengths)


def test_shuffled_features_give_each_clip_one_other_clips_context_throughout():
    clips, settings = clips_with([3] * 20), Training(shuffle_features=True)
    first, second = (
        {
            item.captions[0].split()[0]: item.clip.id
            for batch in epoch_batches(clips, [1] * 20, settings, epoch)
            for item in batch
        }
        for epoch in (1, 2)
    )
    assert first == second
    assert set(first) == set(first.values())
    assert all(owner != context for owner, context in first.items())


def test_rate_rises_for_a_tenth_and_then_falls():
    factors = [rate_factor(step, 100, 0.1) for step in range(100)]
    assert factors == pytest.approx([*np.linspace(0.1, 1, 10), *np.linspace(1, 1 / 90, 90)])
    assert rate_factor(0, 1, 0.1) == rate_factor(0, 1, 0.9) == 1
