import argparse

import pytest
import safetensors.torch
import torch
from made_motion import WRITERS

from kgcap.config.backends import load_backend
from kgcap.config.schema import Motion
from kgcap.errors import KgcapError


def load(path, backend="bn-inception"):
    return load_backend("motion", Motion(backend=backend, weights=str(path))).network


@pytest.fixture
def state(weights):
    return torch.load(weights("bn-inception"))


@pytest.mark.parametrize("backend", WRITERS)
@pytest.mark.parametrize("share", [0, 0.01, 0.999])
def test_a_truncated_file_is_named(weights, tmp_path, backend, share):
    content = weights(backend).read_bytes()
    (tmp_path / "cut.pth").write_bytes(content[: int(share * len(content))])
    with pytest.raises(KgcapError, match=r"cut\.pth.*truncated.*Download"):
        load(tmp_path / "cut.pth", backend)


@pytest.mark.parametrize("name", ["page.pth", "page.safetensors"])
def test_a_web_page_saved_as_weights_is_named(tmp_path, name):
    (tmp_path / name).write_text("<!DOCTYPE html><title>Virus scan warning</title>")
    with pytest.raises(KgcapError, match=f"{name}.*no weight file"):
        load(tmp_path / name)


@pytest.mark.parametrize(
    ("backend", "other"), [("bn-inception", "c3d"), ("c3d", "resnext3d"), ("resnext3d", "bn-inception")]
)
def test_another_networks_file_is_named(weights, backend, other):
    with pytest.raises(
        KgcapError, match=rf"{other}\.pth does not fit.*missing, and \d+ more.*motion\.weights"
    ):
        load(weights(other), backend)


@pytest.mark.parametrize(
    ("key", "value", "problem"),
    [
        ("conv1_7x7_s2.weight", torch.zeros(64, 3, 7, 7), r"has shape \(64, 3, 7, 7\), not \(64, 10, 7, 7\)"),
        ("inception_5b_1x1_bn.running_var", None, "is missing"),
        ("inception_6a_1x1.bias", torch.zeros(3), "is not one of its weights"),
        ("conv2_3x3.bias", torch.full([192], torch.nan), "is not finite"),
    ],
)
def test_one_wrong_weight_is_named(state, tmp_path, key, value, problem):
    torch.save({k: v for k, v in (state | {key: value}).items() if v is not None}, tmp_path / "w.pth")
    with pytest.raises(KgcapError, match=rf"w\.pth does not fit the network: {key} {problem}\. Set"):
        load(tmp_path / "w.pth")


def test_other_objects_are_not_unpickled(state, tmp_path):
    torch.save({"state_dict": state, "options": argparse.Namespace()}, tmp_path / "w.pth")
    with pytest.raises(KgcapError, match=r"w\.pth.*unsafe"):
        load(tmp_path / "w.pth")


@pytest.mark.parametrize("content", [torch.zeros(3), {"epoch": 3}, {"state_dict": []}])
def test_a_file_of_something_else_is_named(tmp_path, content):
    torch.save(content, tmp_path / "w.pth")
    with pytest.raises(KgcapError, match=r"w\.pth holds no table of weights"):
        load(tmp_path / "w.pth")


def test_no_file_is_an_error():
    with pytest.raises(KgcapError, match=r"Set `motion\.weights`"):
        load_backend("motion", Motion(backend="c3d"))


def test_the_ways_of_saving_give_the_same_network(state, tmp_path):
    safetensors.torch.save_file({k: v.contiguous() for k, v in state.items()}, tmp_path / "w.safetensors")
    rows = {key: value[None] if "_bn." in key else value for key, value in state.items()}
    torch.save({"state_dict": rows}, tmp_path / "rows.pth")
    extra = {"fc.bias": torch.zeros(400), "conv2_3x3_bn.num_batches_tracked": torch.tensor(7)}
    torch.save({f"module.{key}": value for key, value in (state | extra).items()}, tmp_path / "full.pth")
    for name in "w.safetensors", "rows.pth", "full.pth":
        loaded = load(tmp_path / name).cpu().state_dict()
        assert all(torch.equal(loaded[key], value) for key, value in state.items())
