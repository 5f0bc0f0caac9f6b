from itertools import product

import pytest
import torch
from made_batches import best_ids, one_clip, packed, random_context, random_model

from kgcap.config.schema import Decoding
from kgcap.models import layers
from kgcap.models.search import search
from kgcap.models.tokenizer import STORED_MARKS, Marks
from kgcap.store.vocabulary import END, UNKNOWN

CPU = torch.device("cpu")


@torch.no_grad()
def uncached(model, context, ids):
    """Log probabilities after each prefix of `ids`, from a whole new pass."""
    external, internal = model(context, packed([ids]))
    return (0.8 * external.softmax(-1) + 0.2 * internal.softmax(-1)).log()


def plain_beam(model, context, beam, max_words):
    alive, finished = [(0.0, [])], []
    for _ in range(max_words):
        grown = []
        for total, ids in alive:
            scores = uncached(model, context, ids)[-1].tolist()
            words = [*range(UNKNOWN + 1, len(scores)), *([END] if ids else [])]
            grown += [(total + scores[word], [*ids, word]) for word in words]
        kept = sorted(grown, reverse=True)[:beam]
        finished += [pair for pair in kept if END in pair[1]]
        alive = [pair for pair in kept if END not in pair[1]]
    return [word for word in max(finished + alive, key=lambda pair: pair[0] / len(pair[1]))[1] if word != END]


class Scripted:
    """Word 4 then the end has probability 0.3. Word 5 leads to two likelier prefixes that fade away."""

    def encode(self, context):
        return 0

    def next_word(self, position, words, parents):
        table = torch.zeros(8, 8)
        table[1, [4, 5]] = torch.tensor([0.3, 0.7])
        table[4, END] = 1
        table[5, 6] = 1
        table[6:, [6, 7, END]] = torch.tensor([0.5, 0.49, 0.01])
        return table[words].log(), position + 1


def test_a_finished_caption_is_not_pushed_out_by_prefixes_that_end_worse():
    assert best_ids(Scripted(), 0, 1, 8, Decoding(beam=2, length_penalty=0), CPU) == [[4]]


@pytest.mark.parametrize("beam", [1, 3])
@pytest.mark.parametrize("seed", range(6))
def test_cached_search_of_a_batch_equals_plain_search_of_each_clip(seed, beam):
    model = random_model(1 + seed % 3, writable=8, seed=seed)
    context = random_context(regions=(3, seed % 2), transcript=(2, seed % 3), seed=seed)
    expected = [plain_beam(model, one_clip(context, clip), beam, 6) for clip in (0, 1)]
    assert best_ids(model, model.encode(context), 2, 6, Decoding(beam=beam), CPU) == expected


@pytest.mark.parametrize("spare", [0, 4])
def test_a_cache_that_outgrows_its_room_gives_the_same_captions(spare, monkeypatch):
    model, context = random_model(), random_context()
    state = model.encode(context)
    expected = best_ids(model, state, 2, 8, Decoding(beam=3), CPU)
    monkeypatch.setattr(layers, "SPARE_TOKENS", spare)
    assert best_ids(model, state, 2, 8, Decoding(beam=3), CPU) == expected
    assert max(map(len, expected)) > 3


@pytest.mark.parametrize("penalty", [0, 1])
@pytest.mark.parametrize("seed", range(3))
def test_a_beam_that_holds_everything_finds_the_best_caption(seed, penalty):
    model, context = random_model(writable=7, seed=seed), one_clip(random_context(seed=seed), 0)

    def score(ids):
        targets = [*ids, END][:3]
        return uncached(model, context, ids)[range(len(targets)), targets].sum() / len(targets) ** penalty

    best = max((list(ids) for length in (1, 2, 3) for ids in product([4, 5, 6], repeat=length)), key=score)
    assert best_ids(model, model.encode(context), 1, 3, Decoding(beam=100, length_penalty=penalty), CPU) == [
        best
    ]


@pytest.mark.parametrize("beam", [1, 4])
def test_marks_are_never_written_and_a_caption_is_never_empty(beam):
    model = random_model()
    for head in model.external_head, model.internal_head:
        head.bias.data[: UNKNOWN + 1] = 20
    for ids in best_ids(model, model.encode(random_context()), 2, 5, Decoding(beam=beam), CPU):
        assert len(ids) == 1
        assert ids[0] > UNKNOWN


@pytest.mark.parametrize("seed", range(4))
def test_candidates_have_their_own_scores_and_do_not_depend_on_the_batch(seed):
    model, context = random_model(writable=8, seed=seed), random_context(seed=seed)
    settings = Decoding(beam=4, length_penalty=0)
    together = search(model, model.encode(context), 2, 6, STORED_MARKS, settings, CPU)
    assert max(map(len, together)) > 1
    for clip, found in enumerate(together):
        own = one_clip(context, clip)
        (alone,) = search(model, model.encode(own), 1, 6, STORED_MARKS, settings, CPU)
        assert [ids for ids, _ in found] == [ids for ids, _ in alone]
        for ids, score in found:
            targets = [*ids, END][:6]
            assert score == pytest.approx(
                uncached(model, own, ids)[range(len(targets)), targets].sum().item(), abs=1e-4
            )


def test_the_marks_are_the_tokenizers():
    class Reversed(Scripted):
        def next_word(self, position, words, parents):
            scores, position = super().next_word(position, 7 - words, parents)
            return scores.flip(-1), position

    marks = Marks(pad=7, start=6, end=7 - END, unwritten=(4,))
    (found,) = search(Reversed(), 0, 1, 8, marks, Decoding(beam=2, length_penalty=0), CPU)
    assert found[0].ids == [7 - 4]
