import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgcap.data.alignment import aligned, spoken, within
from kgcap.store.transcripts import Segment
from kgcap.utils.spacing import evenly


@given(st.integers(0, 500), st.integers(1, 100))
def test_evenly_gives_distinct_steps_with_equal_gaps(count, limit):
    steps = evenly(count, limit)
    assert len(set(steps)) == min(count, limit)
    assert set(steps) <= set(range(count))
    assert len(set(np.diff(steps))) <= 2


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        (None, None, [0, 1, 2, 3]),
        (0.5, 1.5, [1, 2]),
        (0.6, 0.7, [1]),
        (0.8, 0.9, [2]),
        (1.7, None, [3]),
        (1, 99, [2, 3]),
    ],
)
def test_within(start, end, expected):
    assert within(np.arange(4) / 2, start, end).tolist() == expected


@given(st.floats(0.01, 12))
def test_neighbouring_clips_share_out_the_words_spoken(cut):
    segments = [Segment(1, 4, "one two three"), Segment(4, 4, "four"), Segment(6, 10, "five six")]
    both = f"{spoken(segments, None, cut)} {spoken(segments, cut, None)}"
    assert (
        both.split() == spoken(segments, None, None).split() == ["one", "two", "three", "four", "five", "six"]
    )
    assert spoken(segments, 2, 8) == "two three four five"


class Rows(dict):
    def __init__(self, times, **attrs):
        super().__init__(times=np.array(times, float))
        self.attrs = attrs


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([0.3, 0.52, 0.557, 2.1]))
def test_motion_rows_are_the_closest_in_time(count, rows, step):
    lead, other = Rows(np.arange(count) / 2), Rows(np.arange(rows) * step)
    gaps = np.abs(lead["times"][:, None] - other["times"])
    assert gaps[range(count), aligned(np.arange(count), lead, other)] == pytest.approx(gaps.min(axis=1))


def test_rows_without_times_align_by_their_share_of_the_video():
    assert aligned(np.arange(4), Rows([0, 0.5, 1, 1.5]), Rows(range(12), timed=False)).tolist() == [
        1,
        4,
        7,
        10,
    ]
    assert aligned(np.arange(4), Rows(range(4), timed=False), Rows([0, 9])).tolist() == [0, 0, 1, 1]
