"""Both captioners on CUDA, against themselves on the CPU. These need neither the network nor Snakemake."""

import copy

import made_batches
import made_cat
import pytest
import torch
import torch.nn.functional as F
from made_batches import best_ids
from torch.nn.attention import SDPBackend, sdpa_kernel

from kgcap.config.schema import Decoding, Training
from kgcap.training.batches import epoch_batches
from kgcap.training.examples import Examples
from kgcap.training.loader import Feeder
from kgcap.training.trainer import Trainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
CPU, CUDA = torch.device("cpu"), torch.device("cuda")


def cat(**switches):
    captions = made_cat.pack(made_cat.masked_captions([3, 2]))
    return made_cat.random_cat(graph_loss=0, **switches), made_cat.random_context(2), captions


def textkg(**lengths):
    captions = made_batches.packed([[5, 6], [8]], [[7]])
    return made_batches.random_model(dropout=0), made_batches.random_context(**lengths), captions


CASES = {
    "cat": cat,
    "cat, linear": lambda: cat(graph_bias="linear", graph_lambda=-3),
    "cat, checkpointed": lambda: cat(checkpointing=True),
    "cat, regions shut": lambda: cat(video_reads_concepts=False, concepts_read_video=False),
    "textkg": textkg,
    "textkg, a silent clip": lambda: textkg(regions=(3, 0), transcript=(2, 0)),
}


def step(model, context, captions, device, mixed):
    trainer = Trainer(copy.deepcopy(model), Training(mixed_precision=mixed, gradient_norm=1e9), 10, device)
    loss = trainer.learn([(context, captions)])
    named = trainer.model.named_parameters()
    return loss, {name: weight.grad.cpu() for name, weight in named if weight.grad is not None}


@pytest.mark.parametrize("case", CASES)
def test_fused_attention_keeps_the_loss_and_every_gradient(case):
    made = CASES[case]()
    with sdpa_kernel(SDPBackend.EFFICIENT_ATTENTION):  # an error if the fused kernel refuses the masks
        found = step(*made, CUDA, False)
    torch.testing.assert_close(found, step(*made, CPU, False), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("case", CASES)
def test_mixed_precision_keeps_the_direction_of_the_step(case):
    made = CASES[case]()
    (loss, found), (exact, expected) = step(*made, CUDA, True), step(*made, CPU, False)
    assert loss == pytest.approx(exact, rel=0.02)
    assert loss != exact
    for names in [list(expected), *([name] for name in expected if name == "graph.logits")]:
        ours, theirs = (torch.cat([own[name].flatten() for name in names]) for own in (found, expected))
        assert F.cosine_similarity(ours, theirs, dim=0) > 0.98


@pytest.mark.parametrize("beam", [1, 3])
@pytest.mark.parametrize("case", CASES)
@torch.inference_mode()
def test_captions_are_the_cpus(case, beam):
    model, context, _ = CASES[case]()
    written = [
        best_ids(model.to(on).eval(), model.encode(context.to(on)), 2, 8, Decoding(beam=beam), on)
        for on in (CPU, CUDA)
    ]
    assert written[0] == written[1]


@pytest.mark.parametrize("processes", [0, 2])
def test_batches_are_pinned(tmp_path, processes):
    recipe = made_cat.cat_recipe()
    examples = Examples(made_cat.animal_inputs(tmp_path), recipe)
    batch = epoch_batches(examples.clips("train"), [0] * 24, recipe.training, 1)[0]
    feeder = Feeder(examples, recipe.training)
    feeder.processes = processes
    (((context, captions),),) = feeder([batch], 0)
    assert context.video.is_pinned()
    assert captions.words.is_pinned()
