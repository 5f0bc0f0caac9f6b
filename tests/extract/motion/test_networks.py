import numpy as np
import pytest
import torch
from made_motion import flat_resnext
from PIL import Image
from torchvision.transforms import functional

from kgcap.config.backends import load_backend
from kgcap.config.schema import Motion


def load(backend, path):
    return load_backend("motion", Motion(backend=backend, weights=str(path)))


def noise(*shape):
    return torch.tensor(np.random.RandomState(0).uniform(-100, 100, shape), dtype=torch.float32)


# The mean of each quarter of the feature, on the same weights and input, from BNInception in pretrainedmodels
# 0.7.4 with ten input channels, and from C3D in MMAction2 1.2.0 without fc7.
@pytest.mark.parametrize(
    ("backend", "shape", "width", "quarters"),
    [
        ("bn-inception", (10, 224, 224), 1024, [13.3439, 18.5848, 25.1041, 58.9962]),
        ("c3d", (3, 16, 112, 112), 4096, [3.90792, 2.35718, 3.91737, 9.61932]),
    ],
)
def test_a_network_agrees_with_its_reference(weights, backend, shape, width, quarters):
    extractor = load(backend, weights(backend))
    (feature,) = extractor.embed([noise(*shape)])
    assert len(feature) == extractor.width == width
    assert feature.reshape(4, -1).mean(axis=1) == pytest.approx(quarters, rel=2e-3)


def test_resnext_with_flat_kernels_is_torchvisions_on_a_still_picture(weights, tmp_path):
    state = torch.load(weights("resnext3d"))["state_dict"]
    flat = {}
    for key, value in state.items():
        if value.ndim == 5:
            middle = value.shape[2] // 2
            state[key] = torch.zeros(value.shape, dtype=torch.float16)
            state[key][:, :, middle] = value[:, :, middle]
            value = state[key][:, :, middle]
        flat[key.removeprefix("module.")] = value.float().contiguous()
    torch.save(state, tmp_path / "flat.pth")
    reference = flat_resnext().eval()
    reference.load_state_dict(flat, assign=True)
    reference.fc = torch.nn.Identity()

    picture = noise(3, 112, 112)
    feature = load("resnext3d", tmp_path / "flat.pth").embed([picture[:, None].expand(-1, 16, -1, -1)])
    with torch.no_grad():
        expected = reference(picture[None]).numpy()
    assert feature.shape == (1, 2048) and expected.std() > 0.1
    assert np.abs(feature - expected).max() < 2e-3 * expected.max()


def test_resnext_halves_time_four_times(weights):
    x, lengths = noise(1, 3, 16, 112, 112), {}
    with torch.no_grad():
        for name, layer in load("resnext3d", weights("resnext3d")).network.cpu().named_children():
            x = layer(x)
            lengths[name] = x.shape[2:3]
    names = ["conv1", "layer1", "layer2", "layer3", "layer4"]
    assert [lengths[name] for name in names] == [(16,), (8,), (4,), (2,), (1,)]


@pytest.mark.parametrize(
    ("backend", "scaled", "mean"),
    [("resnext3d", 112, [114.7748, 107.7354, 99.475]), ("c3d", [128, 171], [104, 117, 128])],
)
def test_clips_are_scaled_cropped_and_centred_as_torchvision_does_it(weights, backend, scaled, mean):
    random = np.random.default_rng(0)
    sizes = [(240, 320), (340, 604), (604, 340), (113, 112), (30, 47), (1, 9), (112, 112), (255, 341)] * 2
    window = [Image.fromarray(random.integers(0, 256, (*size, 3), np.uint8)) for size in sizes]
    crops = [functional.center_crop(functional.resize(picture, scaled), 112) for picture in window]
    expected = [functional.normalize(functional.pil_to_tensor(crop).float(), mean, [1]) for crop in crops]
    clip = load(backend, weights(backend)).prepare(window)
    torch.testing.assert_close(clip, torch.stack(expected, dim=1), atol=1.01, rtol=0)
    assert (clip - torch.stack(expected, dim=1)).abs().mean() < 0.1  # a few pixels round the other way
