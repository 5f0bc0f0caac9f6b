"""What `make bench` compares with must do the models' work, and its checks must notice when it does not."""

import made_batches
import made_cat
import pytest
from pairs import decoding
from pairs.timing import Disagreement, compare, race
from pairs.uncached import UncachedCat, UncachedTextKG


def decoded(model, baseline, context):
    laps = race(*(decoding.decoder(side, [[context]]) for side in (model, baseline)), rounds=1)
    return decoding.result("pair", 1, *laps)


@pytest.mark.parametrize("lengths", [(0, 0), (40, 30)])
def test_uncached_textkg_writes_the_same_and_other_weights_do_not(lengths):
    model = made_batches.random_model(3)
    context = made_batches.random_context(video=(4,), regions=(3,), transcript=(2,))
    assert "same captions" in decoded(model, UncachedTextKG(model, lengths), context).agreement
    with pytest.raises(Disagreement):
        decoded(model, UncachedTextKG(made_batches.random_model(3, seed=1), lengths), context)


def test_uncached_cat_writes_the_same():
    model = made_cat.random_cat(caption_pieces=12)
    assert "same captions" in decoded(model, UncachedCat(model), made_cat.random_context(1)).agreement


@pytest.mark.parametrize(("unit", "ratio", "spread"), [("s", 3, (2, 8)), ("frames/s", 1 / 3, (1 / 8, 1 / 2))])
def test_a_higher_ratio_is_better_in_any_unit(unit, ratio, spread):
    result = compare("pair", 1, [1, 2, 1], [2, 6, 8], unit, "")
    assert (result.ratio, result.spread) == (ratio, spread)
