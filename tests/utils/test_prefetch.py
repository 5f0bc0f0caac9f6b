import itertools
import time

import pytest

from kgcap.utils.prefetch import prefetch


def test_results_keep_their_order_when_later_work_ends_first():
    assert list(prefetch(lambda n: time.sleep((5 - n) / 200) or n, range(5), 3)) == [0, 1, 2, 3, 4]


def test_it_takes_only_a_few_items_ahead_and_passes_on_a_failure():
    items = itertools.count()
    results = prefetch(lambda n: 1 / (1 - n), items, 2)
    assert next(results) == 1
    with pytest.raises(ZeroDivisionError):
        next(results)
    assert next(items) == 6
