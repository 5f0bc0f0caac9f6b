import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgcap.config.schema import Masking
from kgcap.data.alignment import timed_words
from kgcap.extract.speech.masking import mask
from kgcap.store.transcripts import Segment

LINES = [
    Segment(10.0 * line, 10.0 * line + 7, " ".join(f"w{20 * line + at}" for at in range(20)))
    for line in range(100)
]


def heard(segments):
    return {word: time for segment in segments for time, word in timed_words(segment)}


def masked(share, seed=0, video="v"):
    return list(mask(video, LINES, Masking(share=share, seed=seed)))


@given(st.floats(0, 1), st.floats(0, 1), st.integers(0, 99))
def test_masks_are_nested_and_leave_times_and_neighbours_as_they_were(one, other, seed):
    low, high = sorted([one, other])
    more, fewer, whole = heard(masked(low, seed)), heard(masked(high, seed)), heard(LINES)
    assert fewer.keys() <= more.keys()
    assert len(fewer) / len(whole) == pytest.approx(1 - high, abs=0.05)
    assert fewer == pytest.approx({word: whole[word] for word in fewer})
    for segment in masked(high, seed):
        numbers = [int(word[1:]) for word in segment.text.split()]
        assert numbers == list(range(numbers[0], numbers[-1] + 1))


def test_the_ends_of_the_range():
    assert (masked(0), masked(1)) == (LINES, [])


def test_each_video_and_seed_has_its_own_mask():
    assert masked(0.5, 1) != masked(0.5) == masked(0.5) != masked(0.5, video="other")
