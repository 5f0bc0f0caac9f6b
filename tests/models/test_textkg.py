from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from made_batches import one_clip, packed, random_context, random_model

from kgcap.models.layers import Keys, sinusoids
from kgcap.store.vocabulary import END, START

CONTEXTS = {
    "everything": {},
    "no regions": {"regions": (0, 0)},
    "no knowledge": {"triples": 0},
    "no transcript": {"transcript": (0, 0)},
    "video alone": {"regions": (0, 0), "transcript": (0, 0)},
    "one clip has only video": {"regions": (0, 3), "transcript": (0, 2)},
    "regions alone": {"video": (0, 0), "transcript": (0, 0)},
    "one clip has only regions": {"video": (0, 2), "transcript": (0, 2)},
}


def reads_in_own_stream(row, key):
    """Who attends to whom. A token is (kind, number); a triple's number is (region, rank)."""
    (kind, number), (key_kind, key_number) = row, key
    if kind == "knowledge":
        return key in (row, ("region", number[0]))
    if key_kind == "knowledge":
        return row == ("region", key_number[0])
    return key_kind != "caption" or (kind == "caption" and key_number <= number)


def reads_across(row, key):
    return "knowledge" not in (row[0], key[0]) and reads_in_own_stream(row, key)


def dense_layer(layer, rows, row_names, keys, key_names, reads):
    """One masked matrix over all tokens, by torch's own multi-head attention."""
    allowed = torch.tensor([[reads(row, key) for key in key_names] for row in row_names])
    attention = torch.nn.MultiheadAttention(rows.shape[-1], layer.heads)
    parts = layer.query, layer.key, layer.value
    attention.load_state_dict(
        {
            "in_proj_weight": torch.cat([part.weight for part in parts]),
            "in_proj_bias": torch.cat([part.bias for part in parts]),
            "out_proj.weight": layer.output.weight,
            "out_proj.bias": layer.output.bias,
        }
    )
    read, some = torch.zeros_like(rows), allowed.any(dim=1)
    read[some] = attention(rows[some], keys, keys, attn_mask=~allowed[some])[0]
    rows = layer.attention_norm(rows + read)
    return layer.output_norm(rows + layer.feed_forward(rows))


def plain_textkg(model, context, clip, ids):
    """The paper's computation for one clip and one caption: no padding, packing, cache or sparsity."""
    video, regions, transcript, knowledge = (tokens[clip] for tokens in model.embed(context))
    caption = model.embed.caption(model.embed.words(torch.tensor([START, *ids])), torch.arange(len(ids) + 1))
    tokens = {("caption", i): token for i, token in enumerate(caption)}
    tokens |= {("transcript", i): token for i, token in enumerate(transcript) if context.transcript[clip, i]}
    external = tokens | {
        ("region", i): token for i, token in enumerate(regions) if context.has_region[clip, i]
    }
    for i, rank in context.far_ends[clip].any(dim=-1).nonzero().tolist():
        external["knowledge", (i, rank)] = knowledge[i, rank]
    internal = tokens | {("video", i): token for i, token in enumerate(video) if context.has_video[clip, i]}

    x, y = torch.stack(list(external.values())), torch.stack(list(internal.values()))
    for block in model.blocks:
        x = dense_layer(block.external, x, external, x, external, reads_in_own_stream)
        y = dense_layer(block.internal, y, internal, y, internal, reads_in_own_stream)
        x, y = (
            dense_layer(block.external_cross, x, external, y, internal, reads_across),
            dense_layer(block.internal_cross, y, internal, x, external, reads_across),
        )
    return model.external_head(x[: len(caption)]), model.internal_head(y[: len(caption)])


@pytest.mark.parametrize("blocks", [1, 2, 3])
@pytest.mark.parametrize("case", CONTEXTS)
@torch.no_grad()
def test_logits_equal_the_dense_computation(case, blocks):
    model, context = random_model(blocks), random_context(**CONTEXTS[case])
    captions = [[[5, 6, 7], [8, 4]], [[9]]]
    plain = [plain_textkg(model, context, clip, ids) for clip in (0, 1) for ids in captions[clip]]
    for stream, logits in enumerate(model(context, packed(*captions))):
        torch.testing.assert_close(logits, torch.cat([pair[stream] for pair in plain]), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("blocks", [1, 2, 3])
@pytest.mark.parametrize("case", CONTEXTS)
def test_a_later_word_never_changes_earlier_logits(case, blocks):
    model, context, ids = random_model(blocks), random_context(**CONTEXTS[case]), [5, 6, 7, 8]
    before = model(context, packed([ids], [[4]]))
    for index in range(len(ids)):
        after = model(context, packed([[*ids[:index], 11, *ids[index + 1 :]]], [[4]]))
        for old, new in zip(before, after, strict=True):
            assert torch.equal(old[: index + 1], new[: index + 1])
            assert not torch.allclose(old[index + 1], new[index + 1])


@pytest.mark.parametrize("case", CONTEXTS)
def test_gradients_are_finite_where_rows_have_no_key(case):
    model = random_model().train()
    model.loss(random_context(**CONTEXTS[case]), packed([[5, 6]], [[7]])).backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.grad is not None)


def changed_triple(context, part):
    changed = getattr(context, part).clone()
    changed[0, 0, 0] = changed[0, 0, 0] % 3 + 1 if part == "relations" else 23 - changed[0, 0, 0]
    return replace(context, **{part: changed})


@pytest.mark.parametrize("part", ["far_ends", "relations"])
def test_a_triple_reaches_the_output_only_through_its_region(part, monkeypatch):
    model, context, captions = random_model(), random_context(), packed([[5, 6]], [[7]])
    other = changed_triple(context, part)
    for old, new in zip(model(context, captions), model(other, captions), strict=True):
        assert not torch.allclose(old[:3], new[:3])
        assert torch.equal(old[3:], new[3:])  # the other clip

    from kgcap.models.textkg import network as textkg

    read = textkg.read_with_knowledge

    def without_triples(layer, tokens, source, present, triples, has_triple):
        none = Keys(*(part[:0] for part in triples))
        return read(layer, tokens, source, present, none, torch.zeros_like(has_triple))

    monkeypatch.setattr(textkg, "read_with_knowledge", without_triples)
    assert all(map(torch.equal, model(context, captions), model(other, captions)))


def test_with_one_block_knowledge_misses_the_external_head():
    model, context, captions = random_model(blocks=1), random_context(), packed([[5, 6]], [[7]])
    before, after = model(context, captions), model(changed_triple(context, "far_ends"), captions)
    assert torch.equal(before[0], after[0])
    assert not torch.allclose(before[1], after[1])


@given(st.lists(st.lists(st.integers(4, 11), min_size=1, max_size=6), min_size=1, max_size=4))
def test_one_pass_for_all_captions_equals_a_pass_for_each(captions):
    model, context = random_model(), one_clip(random_context(), 0)
    together = model.loss(context, packed(captions))
    slots = [len(ids) + 1 for ids in captions]
    apart = sum(n * model.loss(context, packed([ids])) for n, ids in zip(slots, captions, strict=True)) / sum(
        slots
    )
    weights = list(model.parameters())
    torch.testing.assert_close(together, apart)
    torch.testing.assert_close(
        torch.autograd.grad(together, weights), torch.autograd.grad(apart, weights), atol=1e-4, rtol=1e-3
    )


def test_loss_weighs_the_streams_with_smoothing():
    model, context, captions = (
        random_model(external_loss_share=0.7),
        one_clip(random_context(), 0),
        packed([[5, 6]]),
    )
    losses = []
    for logits in model(context, captions):
        logs = logits.log_softmax(-1)
        losses.append(-(0.9 * logs[[0, 1, 2], [5, 6, END]] + 0.1 * logs.mean(-1)).mean())
    torch.testing.assert_close(model.loss(context, captions), 0.7 * losses[0] + 0.3 * losses[1])


def test_a_word_unseen_in_training_uses_its_pretrained_vector():
    words = random_model().embed.words
    words.unseen = torch.arange(12.0).reshape(2, 6)
    assert torch.equal(
        words(torch.tensor([21, 19, 20])),
        torch.stack([words.unseen[1], words.tuned.weight[19], words.unseen[0]]),
    )
    vectors, (rows,) = words.among(torch.tensor([[21, 20], [21, 0]]))
    assert torch.equal(vectors[rows[0]], words.unseen.flip(0))
    assert rows[1, 1] == 0
    assert list(words.state_dict()) == ["tuned.weight"]


def test_positions_are_the_transformers_sinusoids():
    expected = torch.tensor([3.0, 3.0, 0.03, 0.03])
    expected = torch.where(torch.tensor([True, False, True, False]), expected.sin(), expected.cos())
    torch.testing.assert_close(sinusoids(torch.tensor(3), 4), expected)


@pytest.mark.parametrize("case", CONTEXTS)
def test_mixed_precision_keeps_the_loss(case):
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model = random_model().to(device)
    batch = random_context(**CONTEXTS[case]).to(device), packed([[5, 6]], [[7]]).to(device)
    with torch.autocast(device.type, torch.bfloat16):
        loss = model.loss(*batch)
    assert F.l1_loss(loss, model.loss(*batch)) < 0.1
