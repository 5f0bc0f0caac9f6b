"""Extraction with seeded weights, on a GPU if there is one. These need neither the network nor Snakemake."""

import numpy as np
import pytest
import timm
import torch
import torch.nn.functional as F
from made_timm import write_timm

from kgcap.config.schema import Appearance, Frames
from kgcap.data.media.stage import sample_frames
from kgcap.data.media.video import SampledVideo
from kgcap.extract.appearance import stage as appearance
from kgcap.extract.appearance import timm_model
from kgcap.extract.appearance.stage import extract_appearance
from kgcap.store.arrays import Shards
from kgcap.store.frames import frame_batches
from kgcap.utils.home import RESOURCES

MODEL, VIDEOS = "test_resnet.r160_in1k", ("cat_zoom", "coffee_then_astronaut", "rocket_pan")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shard")
    videos = {name: RESOURCES / f"demo/videos/{name}.mp4" for name in VIDEOS}
    sample_frames(videos, Frames(fps=3), folder / "frames.h5", folder / "status.json")
    write_timm(folder / "model.safetensors", MODEL)
    return folder


def extracted(folder, **settings):
    settings = Appearance(backend="timm", model=MODEL, weights=str(folder / "model.safetensors"), **settings)
    extract_appearance(folder / "frames.h5", settings, folder / "features.h5")
    stored = Shards([folder / "features.h5"], "appearance")
    return torch.from_numpy(np.concatenate([stored[video]["features"][:] for video in VIDEOS]))


@torch.no_grad()
def test_features_are_those_of_timms_own_steps_on_a_cpu(folder):
    model = timm.create_model(MODEL, checkpoint_path=str(folder / "model.safetensors")).eval()
    model.reset_classifier(0)
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    groups = [Shards([folder / "frames.h5"], "frames")[video] for video in VIDEOS]
    batches = (batch for own in groups for batch in frame_batches(own, range(len(own["times"])), 1))
    expected = model(torch.stack([prepare(picture) for (picture,) in batches]))
    # On a GPU, convolutions round to TF32.
    assert (extracted(folder) - expected).norm() / expected.norm() < (
        2e-3 if torch.cuda.is_available() else 1e-5
    )


@pytest.mark.parametrize("mode", ["center", "squash", "border"])
def test_pixels_are_those_of_timms_transform_in_each_crop_mode(folder, mode, monkeypatch):
    config = timm.data.resolve_model_data_config(timm.create_model(MODEL)) | {"crop_mode": mode}
    monkeypatch.setattr(timm.data, "resolve_model_data_config", lambda _: dict(config))
    embed = timm_model.load(
        Appearance(backend="timm", model=MODEL, weights=str(folder / "model.safetensors"))
    )
    pictures = next(frame_batches(Shards([folder / "frames.h5"], "frames")[VIDEOS[0]], [0, 5], 2))
    expected = torch.stack([timm.data.create_transform(**config)(picture) for picture in pictures])
    levels = (embed.prepare(pictures).cpu() - expected).abs() * 255 * config["std"][0]
    assert levels.max() < 2.1
    assert levels.mean() < 0.05


def test_full_colour_at_the_best_quality_keeps_the_decoded_pixels(tmp_path):
    video, errors = RESOURCES / "demo/videos/coffee_zoom.mp4", []
    for full_colour in False, True:
        settings = Frames(jpeg_quality=100, full_colour=full_colour)
        sample_frames({"v": video}, settings, tmp_path / "f.h5", tmp_path / "s.json")
        (stored,) = next(frame_batches(Shards([tmp_path / "f.h5"], "frames")["v"], [0], 1))
        decoded = next(iter(SampledVideo(video, settings.fps, settings.short_side)))
        errors.append(np.abs(np.asarray(stored, int) - np.asarray(decoded)).max())
    assert errors[1] <= 4 < errors[0]


def test_several_videos_at_once_give_the_same_features(folder, monkeypatch):
    found = []
    for count in 1, 3:
        monkeypatch.setattr(appearance, "videos_at_once", lambda _, count=count: count)
        found.append(extracted(folder))
    assert torch.equal(*found)


def test_bfloat16_is_used_only_when_asked_for_and_stays_close(folder):
    exact, rounded = extracted(folder), extracted(folder, precision="bfloat16")
    assert rounded.dtype == torch.float32
    assert not torch.equal(exact, rounded)
    assert F.cosine_similarity(exact, rounded).min() > 0.999
