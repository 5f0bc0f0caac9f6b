"""The integer layers against PyTorch's own, in floats."""

import copy

import pytest
import torch
from torch import nn
from transformers.models.detr.modeling_detr import DetrFrozenBatchNorm2d

from kgcap.errors import KgcapError
from kgcap.extract.int8 import round_convolutions, round_linears


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.mark.parametrize("bias", [True, False])
def test_each_token_is_close_whatever_the_others_range(bias):
    tokens = (torch.randn(2, 5, 96) + 1) * torch.logspace(-3, 3, 5)[:, None]
    tokens[0, 0], tokens[1, 0] = 0, 7
    round_linears(rounded := copy.deepcopy(layer := nn.Linear(96, 40, bias)))
    errors = (rounded(tokens) - layer(tokens)).norm(dim=-1)
    assert errors.max() > 0
    assert (errors <= 0.02 * layer(tokens).norm(dim=-1)).all()


def test_the_largest_weights_and_inputs_do_not_overflow():
    layer, tokens = nn.Linear(64, 16), torch.ones(3, 64).index_fill(1, torch.tensor([0]), 0)
    layer.weight.fill_(1)
    expected = layer(tokens)
    round_linears(layer)
    assert torch.allclose(layer(tokens), expected, rtol=1e-5)


def block(channels, stride=1):
    norm = DetrFrozenBatchNorm2d(channels)
    for values in norm.buffers():
        values.uniform_(0.5, 2)
    return nn.Sequential(nn.Conv2d(channels, channels, 3, stride, 1, bias=False), norm)


@pytest.mark.parametrize("channels, stride, most", [(8, 1, 1e-5), (128, 1, 0.02), (128, 2, 0.02)])
def test_a_convolution_takes_over_its_norm(channels, stride, most):
    round_convolutions(rounded := copy.deepcopy(exact := block(channels, stride)))
    for picture in torch.rand(1, channels, 9, 7) * 10, torch.zeros(1, channels, 9, 7):
        assert (rounded(picture) - exact(picture)).norm() < most * exact(picture).norm()


def test_the_largest_filters_and_pictures_do_not_overflow():
    exact, picture = block(128), torch.ones(1, 128, 5, 5)
    exact[0].weight.fill_(1)
    round_convolutions(rounded := copy.deepcopy(exact))
    assert torch.allclose(rounded(picture), exact(picture), rtol=1e-4)


def test_a_negative_input_is_refused_and_not_wrapped_round():
    round_convolutions(rounded := block(128))
    with pytest.raises(KgcapError, match=r"regions\.precision"):
        rounded(torch.randn(1, 128, 4, 4))
