"""CAT against the paper's plain computation: one sequence for each caption, and no cache."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from made_cat import (
    FRAMES,
    PIECES,
    TOP,
    gradients,
    masked_captions,
    pack,
    random_cat,
    random_context,
    random_pixels,
    toy_swin,
)
from torch import nn

from kgcap.config.schema import Training
from kgcap.models.cat.captioner import mask_words
from kgcap.models.cat.network import CONCEPT, VIDEO, WORD
from kgcap.store.concepts import MASK
from kgcap.store.vocabulary import END, PAD, START
from kgcap.training.trainer import Trainer

SWITCHES = [
    {},
    {"graph_bias": "log"},
    {"graph_bias": "linear", "graph_lambda": -3},
    {"graph": False},
    {"concepts": False},
    {"concepts": False, "graph": False},
    {"video_reads_concepts": False},
    {"concepts_read_video": False},
    {"video_reads_concepts": False, "concepts_read_video": False, "graph": False},
]


def torch_layer(layer, tokens, bias):
    """PyTorch's own transformer layer, with this one's weights."""
    width, own = tokens.shape[-1], dict(layer.named_parameters())
    theirs = nn.TransformerEncoderLayer(width, layer.heads, len(own["feed_forward.0.bias"]), 0.0, "gelu")
    names = {
        "self_attn.out_proj": "output",
        "linear1": "feed_forward.0",
        "linear2": "feed_forward.2",
        "norm1": "attention_norm",
        "norm2": "output_norm",
    }
    weights = {}
    for kind in "weight", "bias":
        weights[f"self_attn.in_proj_{kind}"] = torch.cat(
            [own[f"{n}.{kind}"] for n in ("query", "key", "value")]
        )
        weights |= {f"{name}.{kind}": own[f"{ours}.{kind}"] for name, ours in names.items()}
    return torch.func.functional_call(theirs, weights, (tokens, bias), strict=True)


def plain(model, video, words, concepts=None):
    """Word logits, concept logits and the graph A, for one clip and one caption."""
    own, kinds = model.settings, model.kinds.weight
    video = model.video.project(model.video.backbone(video[None]))[0]
    parsed = model.video.parser(video.mean(dim=0)) if own.concepts else None
    if concepts is None:
        concepts = 10 + parsed[10:20].topk(TOP).indices if own.concepts else torch.zeros(0, dtype=torch.int64)
    count, k = len(words), len(concepts)
    tokens = torch.cat(
        [
            model.embedded(model.pieces(words) + model.positions.weight[:count] + kinds[WORD]),
            model.embedded(model.pieces(concepts) + kinds[CONCEPT]),
            video + kinds[VIDEO],
        ]
    )
    size = k + len(video)
    shut = torch.zeros(size, size, dtype=torch.bool)
    shut[k:, :k], shut[:k, k:] = not own.video_reads_concepts, not own.concepts_read_video
    graph, among = None, torch.zeros(size, size)
    if own.graph:
        used = [*range(k), *range(model.video.top, len(model.graph.logits))]
        graph = torch.where(torch.eye(size) > 0, 1.0, model.graph.logits[used][:, used].sigmoid())
        among = graph.log() if own.graph_bias == "log" else own.graph_lambda * (1 - graph)
        graph = graph * ~shut
    bias = torch.full((count + size,) * 2, -torch.inf)
    bias[:count, :count], bias[:count, count:] = nn.Transformer.generate_square_subsequent_mask(count), 0.0
    bias[count:, count:] = among.masked_fill(shut, -torch.inf)
    for layer in model.layers:
        tokens = torch_layer(layer, tokens, bias)
    return model.head(tokens[:count]) @ model.pieces.weight.T + model.head_bias, parsed, graph


def plain_loss(model, context, captions):
    logits, targets, others = [], [], []
    for video, labels, own in zip(context.video, context.labels, captions, strict=True):
        for slots in map(torch.from_numpy, own):
            words, parsed, graph = plain(model, video, slots[:, 0])
            logits.append(words)
            targets.append(slots[:, 1])
            wanted = torch.tensor([float(piece != PAD and piece in labels) for piece in range(PIECES)])
            concept = 0 if parsed is None else F.binary_cross_entropy_with_logits(parsed, wanted)
            others.append(0.5 * concept + 0.5 * (0 if graph is None else graph.mean()))
    return F.cross_entropy(torch.cat(logits), torch.cat(targets), ignore_index=PAD) + sum(others) / len(
        others
    )


def assert_same_training(model, context, captions):
    ours, theirs = model.loss(context, pack(captions)), plain_loss(model, context, captions)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(gradients(model, ours), gradients(model, theirs), atol=2e-5, rtol=1e-3)


@pytest.mark.parametrize("switches", SWITCHES, ids=str)
def test_a_shared_pass_has_the_loss_and_gradients_of_separate_ones(switches):
    assert_same_training(random_cat(**switches), random_context(3), masked_captions([3, 1, 2]))


@settings(max_examples=10)
@given(st.lists(st.integers(1, 4), min_size=1, max_size=3), st.integers(0, 1000))
def test_so_it_has_for_any_batch(counts, seed):
    assert_same_training(random_cat(), random_context(len(counts), seed), masked_captions(counts, seed))


def test_so_it_has_from_pixels(monkeypatch):
    model = random_cat(toy_swin(monkeypatch, stochastic_depth=0))
    assert_same_training(model, random_context(2, video=random_pixels(2)), masked_captions([3, 2]))


@pytest.mark.parametrize("switches", SWITCHES, ids=str)
@torch.no_grad()
def test_cached_decoding_equals_appending_a_mask_and_running_everything(switches):
    model, context, random = random_cat(**switches).eval(), random_context(2), np.random.default_rng(0)
    state, written = model.encode(context), [[[]], [[]]]
    for step, beams in enumerate([1, 3, 3, 2]):
        parents = random.integers(len(written[0]), size=(2, beams))
        words = random.integers(5, PIECES, (2, beams)) if step else np.full((2, 1), START)
        written = [[[*written[c][p], w] for p, w in zip(parents[c], words[c], strict=True)] for c in range(2)]
        scores, state = model.next_word(state, torch.from_numpy(words), torch.from_numpy(parents))
        for clip, beam in np.ndindex(2, beams):
            logits = plain(model, context.video[clip], torch.tensor([*written[clip][beam], MASK]))[0][-1]
            logits[MASK] = -torch.inf
            torch.testing.assert_close(scores[clip, beam], logits.log_softmax(-1), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("concepts", [[25, 12, 7], [25], []])
@torch.no_grad()
def test_given_concepts_replace_the_parsers_and_padding_is_not_read(concepts):
    model, context = random_cat().eval(), random_context(1)
    context = replace(context, concepts=torch.tensor([concepts + [PAD] * (TOP - len(concepts))]))
    scores, _ = model.next_word(model.encode(context), torch.tensor([[START]]), torch.tensor([[0]]))
    own = torch.tensor(concepts, dtype=torch.int64)
    logits = plain(model, context.video[0], torch.tensor([START, MASK]), own)[0][-1]
    logits[MASK] = -torch.inf
    torch.testing.assert_close(scores[0, 0], logits.log_softmax(-1), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("bias", "moves"),
    [
        ({}, True),
        ({"graph_bias": "log"}, True),
        ({"graph_bias": "linear", "graph_lambda": -10}, True),
        ({"graph_bias": "linear", "graph_lambda": -10_000}, False),
    ],
)
def test_the_caption_loss_alone_moves_the_graph_unless_lambda_shuts_it(bias, moves):
    model = random_cat(concept_loss=0, graph_loss=0, init_std=0.02, **bias)
    before = model.graph.edges().detach()
    trainer = Trainer(model, Training(learning_rate=0.01, weight_decay=0.2), 10, torch.device("cpu"))
    for _ in range(3):
        trainer.learn([(random_context(3), pack(masked_captions([3, 1, 2])))])
    moved = model.graph.edges() != before
    assert torch.equal(moved, ~torch.eye(TOP + FRAMES, dtype=torch.bool) & moves)


def test_no_gradient_passes_the_choice_of_concepts():
    model = random_cat(concept_loss=0)
    found = gradients(model, model.loss(random_context(2), pack(masked_captions([2, 2]))))
    assert not found["video.parser.2.weight"].any()
    assert found["video.project.0.weight"].any()


def test_checkpointing_keeps_less_and_changes_no_gradient(monkeypatch):
    results = []
    for checkpointing in False, True:
        model, kept = random_cat(toy_swin(monkeypatch), checkpointing=checkpointing, dropout=0.2), []
        with torch.autograd.graph.saved_tensors_hooks(lambda t, kept=kept: kept.append(t) or t, lambda t: t):
            loss = model.loss(random_context(2, video=random_pixels(2)), pack(masked_captions([2, 1])))
        results.append((gradients(model, loss), sum(tensor.numel() for tensor in kept)))
    torch.testing.assert_close(results[0][0], results[1][0])
    assert results[1][1] < results[0][1] / 5


def test_accumulated_parts_have_the_gradient_of_the_whole_batch():
    context, captions, results = random_context(3), masked_captions([4, 1, 2]), []
    for cuts in [slice(3)], [slice(1), slice(1, 3)]:
        parts = [
            (
                type(context)(*(part if part is None else part[cut] for part in vars(context).values())),
                pack(captions[cut]),
            )
            for cut in cuts
        ]
        trainer = Trainer(random_cat(), Training(gradient_norm=1e9), 10, torch.device("cpu"))
        results.append((trainer.learn(parts), [weight.grad for weight in trainer.model.parameters()]))
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-4)


def test_the_backbone_learns_at_its_own_rate(monkeypatch):
    model = random_cat(toy_swin(monkeypatch))
    before = {name: weight.detach().clone() for name, weight in model.named_parameters()}
    trainer = Trainer(model, Training(learning_rate=0.01, warmup=0, weight_decay=0), 10, torch.device("cpu"))
    trainer.learn([(random_context(2, video=random_pixels(2)), pack(masked_captions([2, 1])))])
    step = {name: (weight - before[name]).abs().max().item() for name, weight in model.named_parameters()}
    # Adam's first step is the rate itself.
    assert step["video.backbone.swin.patch_embed.proj.weight"] == pytest.approx(0.0005, rel=0.01)
    assert step["video.project.0.weight"] == pytest.approx(0.01, rel=0.01)


def test_figure_nines_weights_are_scaled_column_sums():
    graph = random_cat().graph
    graph.logits.data[:TOP, :TOP] = torch.tensor([[0.5, 0.9, 0.1], [0.5, 0.5, 0.1], [0.3, 0.9, 0.5]]).logit()
    assert graph.concept_weights().tolist() == pytest.approx([0.6 / 1.6, 1, 0])  # of 1.8, 2.8 and 1.2


def test_half_the_words_are_predicted_and_shown_as_bert_does():
    random = np.random.default_rng(0)
    shown, targets, _ = np.array([mask_words(range(10, 19), 0.5, 1000, random) for _ in range(2000)]).T
    chosen = targets != PAD
    assert (chosen.sum(axis=0) == 5).all()
    assert not chosen[0].any()
    assert chosen[-1].mean() == pytest.approx(0.5, abs=0.04)
    original = np.array([START, *range(10, 19), END])[:, None].repeat(2000, axis=1)
    assert (np.where(chosen, targets, shown) == original).all()
    assert (shown[chosen] == MASK).mean() == pytest.approx(0.8, abs=0.015)
    assert (shown == targets)[chosen].mean() == pytest.approx(0.1, abs=0.015)
