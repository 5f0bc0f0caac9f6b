import re

import pytest
import timm
import torch
from made_cat import TOY_SWIN, random_pixels, toy_swin
from safetensors.torch import save_file
from torchvision.models.video import Swin3D_B_Weights, SwinTransformer3d, swin3d_b

from kgcap.config.schema import Backbone
from kgcap.errors import KgcapError
from kgcap.models.cat.backbones import frame_model, swin
from kgcap.models.cat.backbones.stage import prepare_backbone
from kgcap.store.model import open_weights


@pytest.fixture
def theirs(monkeypatch):
    monkeypatch.setitem(swin.SHAPES, "tiny", TOY_SWIN)
    torch.manual_seed(1)
    return SwinTransformer3d([2, 4, 4], *TOY_SWIN, [1, 2, 4, 8], [8, 7, 7]).eval()


def authors_layout(state):
    def rename(name):
        name = re.sub(r"^features\.([0246])\.", lambda part: f"layers.{int(part[1]) // 2}.blocks.", name)
        name = re.sub(r"^features\.([135])\.", lambda part: f"layers.{int(part[1]) // 2}.downsample.", name)
        name = name.replace("mlp.0", "mlp.fc1").replace("mlp.3", "mlp.fc2")
        return name.replace("head.", "cls_head.fc_cls.") if name.startswith("head") else f"backbone.{name}"

    return {"meta": {"epoch": 30}, "state_dict": {rename(name): value for name, value in state.items()}}


def swin_settings(path, **more):
    return Backbone(backend="swin", model="tiny", weights=str(path), **more)


@pytest.mark.parametrize("layout", [dict, authors_layout])
@torch.no_grad()
def test_swin_gives_torchvisions_tokens_from_either_layout(theirs, tmp_path, layout):
    torch.save(layout(theirs.state_dict()), tmp_path / "w.pth")
    prepare_backbone(swin_settings(tmp_path / "w.pth"), tmp_path / "b.safetensors")
    ours = swin.build(swin_settings(tmp_path / "w.pth", frames=20, size=64), 0).eval()
    ours.load_state_dict(open_weights(tmp_path / "b.safetensors", "backbone")[0])
    pixels, seen = random_pixels(1, 20, 64), []
    theirs.norm.register_forward_hook(lambda module, inputs, output: seen.append(output))
    prepare = Swin3D_B_Weights.KINETICS400_V1.transforms(crop_size=(64, 64), resize_size=(64,))
    theirs(prepare(pixels.movedim(-1, 2)))
    torch.testing.assert_close(ours(pixels), seen[0].flatten(1, 3), atol=1e-4, rtol=1e-4)


def test_the_base_size_is_torchvisions_swin_b():
    with torch.device("meta"):
        ours, published = swin.build(Backbone(backend="swin", model="base"), 0), swin3d_b().state_dict()
    shapes = {name: value.shape for name, value in published.items() if not name.startswith("head")}
    assert {name: value.shape for name, value in ours.swin.state_dict().items()} == shapes
    assert (ours.tokens, ours.width) == (1568, 1024)


@pytest.mark.parametrize(("frames", "size"), [(1, 32), (5, 40), (6, 65)])
def test_the_number_of_tokens_is_known_beforehand(monkeypatch, frames, size):
    network = toy_swin(monkeypatch, frames=frames, size=size)
    assert network(random_pixels(1, frames, size)).shape == (1, network.tokens, network.width)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state.pop("norm.bias"), "norm.bias is missing"),
        (lambda state: state.update(extra=torch.zeros(1)), "extra is not one of its weights"),
        (lambda state: state.update({"norm.bias": torch.zeros(3)}), "norm.bias has shape"),
    ],
)
def test_weights_that_do_not_fit_are_refused(theirs, tmp_path, change, message):
    change(state := theirs.state_dict())
    torch.save(state, tmp_path / "w.pth")
    with pytest.raises(KgcapError, match=rf"w\.pth.*{message}.*backbone\.weights"):
        swin.pretrained(swin_settings(tmp_path / "w.pth"))


@pytest.mark.parametrize("checkpointing", [False, True])
def test_a_tuned_frame_model_starts_as_timms_and_keeps_its_statistics(tmp_path, checkpointing):
    theirs = timm.create_model("resnet10t").eval()
    save_file(theirs.state_dict(), tmp_path / "w.safetensors")
    settings = Backbone(backend="timm", model="resnet10t", weights=str(tmp_path / "w.safetensors"), size=32)
    ours, pixels = frame_model.pretrained(settings).train(), random_pixels(2, 9)
    ours.checkpointing = checkpointing
    mean, std = (torch.tensor(theirs.pretrained_cfg[key]) for key in ("mean", "std"))
    frames = ((pixels.flatten(0, 1) / 255 - mean) / std).movedim(-1, 1)
    expected = theirs.forward_head(theirs.forward_features(frames), pre_logits=True)
    torch.testing.assert_close(features := ours(pixels), expected.unflatten(0, (2, 9)), atol=1e-4, rtol=1e-4)
    features.sum().backward()
    assert ours.model.conv1[0].weight.grad.any()


def test_a_frame_model_of_a_fixed_size_names_it():
    with pytest.raises(KgcapError, match=r"Set `backbone\.size` to 224"):
        frame_model.build(Backbone(backend="timm", model="vit_tiny_patch16_224", size=32), 0)
