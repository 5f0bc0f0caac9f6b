"""The paper's size, with seeded weights."""

import os

import pytest
import torch
from made_batches import best_ids
from made_cat import masked_captions, pack, random_context, random_pixels

from kgcap.config.schema import Backbone, Decoding, Training
from kgcap.models.cat import network as cat
from kgcap.models.cat.backbones import swin
from kgcap.models.cat.spec import Settings as Cat
from kgcap.training.trainer import Trainer
from kgcap.utils.device import best_device

pytestmark = pytest.mark.skipif(
    not (torch.cuda.is_available() or os.environ.get("KGCAP_FULL_SIZE")),
    reason="set KGCAP_FULL_SIZE=1 to run it without a GPU, which takes minutes",
)


def test_a_step_reaches_backbone_parser_and_graph_and_a_decode_follows():
    torch.manual_seed(0)
    device, backbone = best_device(), swin.build(Backbone(backend="swin", model="base"), 0)
    shares = torch.zeros(30_522).index_fill(0, torch.arange(10, 5000), 0.01)
    # With no graph loss, a gradient in the graph comes from the caption.
    model = cat.Cat(Cat(checkpointing=True, graph_loss=0), backbone, shares)
    context = random_context(1, video=random_pixels(1, 64, 224))
    trainer = Trainer(model, Training(), 10, device)
    trainer.learn([(context, pack(masked_captions([2])))])
    assert model.graph.logits.shape == (25 + 1568, 25 + 1568)
    for weight in backbone.swin.patch_embed.proj.weight, model.video.parser[0].weight, model.graph.logits:
        assert weight.grad.isfinite().all()
        assert weight.grad.count_nonzero() > 0.9 * weight.numel()

    with torch.inference_mode():
        state = trainer.average.encode(context.to(device))
    (caption,) = best_ids(trainer.average, state, 1, 20, Decoding(), device)
    assert len(set(state.concepts[0].tolist())) == 25
    assert 1 <= len(caption) <= 20
