import json
import multiprocessing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from made_cat import animal_inputs, cat_recipe, toy_swin
from made_data import ANIMALS
from marks import long, on_cpu
from PIL import Image

from kgcap.config.backends import BACKENDS
from kgcap.config.schema import Concepts, Decoding
from kgcap.data import stored_clips
from kgcap.data.datasets.readers import read_annotations
from kgcap.data.media.dense import sample_dense_frames
from kgcap.errors import KgcapError
from kgcap.extract.concepts.labels import label_concepts
from kgcap.store.clips import write_clips
from kgcap.store.model import read_model, write_weights
from kgcap.store.sources import Sources
from kgcap.training import loop
from kgcap.training.batches import epoch_batches
from kgcap.training.examples import Examples
from kgcap.training.loader import Feeder
from kgcap.training.predict import predict
from kgcap.training.stage import train_model
from kgcap.training.trainer import Trainer
from kgcap.utils import stopping

SWIN = {"backend": "swin", "model": "tiny", "weights": "unread", "size": 32}


def trained(sources, recipe):
    folder = sources.clips.parent
    train_model(sources, recipe, {}, folder / "resume", folder / "model")
    return read_model(folder / "model")


def predicted(sources, **decoding):
    folder = sources.clips.parent
    predict(folder / "model", sources, Decoding(**decoding), folder / "p.json", folder / "a.json")
    return json.loads((folder / "p.json").read_text())


def test_cat_learns_captions_and_concepts_from_stored_features(tmp_path):
    trained(sources := animal_inputs(tmp_path), cat_recipe(cat={"dropout": 0}, epochs=60, keep="last"))
    for beam in 1, 3:
        for animal, entry in zip(ANIMALS, predicted(sources, beam=beam), strict=True):
            assert entry["caption"] in (f"a {animal} is running", f"the {animal} runs")
            assert entry["concepts"] == ["run", animal] or entry["concepts"] == [animal, "run"]


@long
def test_a_small_swin_overfits_eight_real_clips_from_pixels(real_data, tmp_path, monkeypatch):
    folder = real_data / "msrvtt/clips"
    real = read_annotations(folder / "videodatainfo.json", "msrvtt").clips[::100]
    shortest = {clip.id: min(sorted(clip.captions), key=len) for clip in real}
    clips = [
        replace(clip, id=f"{split} {clip.id}", split=split, captions=(shortest[clip.id],) * 8)
        for clip in real
        for split in ("train", "val")
    ]
    sources = Sources(
        tmp_path / "clips.parquet",
        dense_frames=[tmp_path / "frames.h5"],
        backbone=[tmp_path / "backbone.safetensors"],
        concepts=[tmp_path / "labels.json"],
    )
    write_clips(sources.clips, {}, clips)
    videos = {clip.video: folder / f"videos/{clip.video}.mp4" for clip in real}
    sampling = {"frames": 4, "size": 32, "jpeg_quality": 90}
    spans = {video: [(None, None)] for video in videos}
    sample_dense_frames(videos, spans, sampling, sources.dense_frames[0], tmp_path / "status.json")
    labelling = Concepts(model=BACKENDS["concepts"]["textblob"].model, vocabulary="training")
    label_concepts(sources.clips, labelling, sources.concepts[0], tmp_path / "statistics.json")
    write_weights(sources.backbone[0], "backbone", {}, toy_swin(monkeypatch).state_dict())
    monkeypatch.setattr(torch, "save", lambda *_: None)

    training = {"epochs": 200, "batch_size": 8, "learning_rate": 0.004, "backbone_rate": 0.1, "keep": "last"}
    trained(sources, cat_recipe(SWIN, {"dropout": 0, "width": 64}, **training))
    written = {entry["video"]: entry["caption"] for entry in predicted(sources, split="val")}
    assert written == shortest
    assert len(set(written.values())) == 8


def test_without_concepts_predictions_carry_none(tmp_path):
    weights, _ = trained(sources := animal_inputs(tmp_path), cat_recipe(cat={"concepts": False}, epochs=1))
    assert not any("parser" in name for name in weights)
    assert [entry["concepts"] for entry in predicted(sources)] == [[]] * 4


@pytest.mark.parametrize("rate", [0, 0.05])
def test_a_backbone_starts_from_its_file_and_is_tuned_or_frozen(tmp_path, monkeypatch, rate):
    backbone = toy_swin(monkeypatch)
    torch.nn.init.constant_(backbone.swin.norm.bias, 0.25)
    sources = animal_inputs(tmp_path, backbone)
    weights, _ = trained(sources, cat_recipe(SWIN, epochs=1, backbone_rate=rate, passes_at_once=3))
    moved = (weights["video.backbone.swin.norm.bias"] - 0.25).abs().max()
    assert 0 < moved < 0.01 if rate else moved == 0
    assert len(predicted(sources)) == 4


def test_the_last_epoch_can_be_kept_whatever_validation_says(tmp_path, monkeypatch):
    scores = iter([30.0, 10.0])
    monkeypatch.setattr(loop, "cider", lambda *_: next(scores))
    assert trained(animal_inputs(tmp_path), cat_recipe(epochs=2, keep="last"))[1]["best_epoch"] == 2


@on_cpu
def test_an_interrupted_run_ends_with_the_same_weights(tmp_path, monkeypatch):
    sources, recipe = animal_inputs(tmp_path, toy_swin(monkeypatch)), cat_recipe(SWIN, epochs=2, batch_size=8)
    whole, learn, steps = trained(sources, recipe)[0], Trainer.learn, []

    def interrupted(trainer, parts, stand_in):
        steps.append(trainer.step)
        if len(steps) == 5:
            raise KeyboardInterrupt
        return learn(trainer, parts)

    monkeypatch.setattr(stopping, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(Trainer, "learn", interrupted)
    with pytest.raises(KeyboardInterrupt):
        trained(sources, recipe)
    torch.testing.assert_close(trained(sources, recipe)[0], whole, atol=0, rtol=0)
    assert steps == [0, 1, 2, 3, 4, 4, 5]


def test_crops_and_masks_vary_by_step_and_not_by_how_a_step_is_divided(tmp_path, monkeypatch):
    ramp = Image.fromarray(np.arange(200, dtype=np.uint8)[None].repeat(32, axis=0)).convert("RGB")
    monkeypatch.setattr(stored_clips, "dense_pictures", lambda *_: [ramp] * 4)
    sources = animal_inputs(tmp_path, toy_swin(monkeypatch))

    def made(step, **training):
        recipe = cat_recipe(SWIN, **training)
        examples = Examples(sources, recipe)
        batch = epoch_batches(examples.clips("train"), [0] * 24, recipe.training, 1)[0]
        (parts,) = Feeder(examples, recipe.training)([batch], step)
        assert (examples.context([batch[0].clip]).video[0, :, 0, 0] == 84).all()  # the centre
        lefts = [left for context, _ in parts for left in context.video[:, 0, 0, 0, 0].tolist()]
        return lefts, [row for _, captions in parts for row in captions.words.tolist()]

    assert made(0) == made(0, passes_at_once=3)
    assert len(set(made(0)[0])) > 1
    assert all(first != second for first, second in zip(made(0), made(1), strict=True))


def test_other_processes_feed_the_same_batches_in_order(tmp_path):
    recipe = cat_recipe()
    examples = Examples(animal_inputs(tmp_path), recipe)
    batches, fed = epoch_batches(examples.clips("train"), [0] * 24, recipe.training, 1), []
    for processes in 0, 2:
        feeder = Feeder(examples, recipe.training)
        feeder.processes = processes
        epochs = [
            list(feeder(batches, 7)),
            multiprocessing.active_children(),
            list(feeder(batches[::-1], 50)),
        ]
        assert {*epochs.pop(1)} == {*multiprocessing.active_children()}
        assert len(multiprocessing.active_children()) == processes
        feeder.close()
        fed.append([vars(part) for epoch in epochs for parts in epoch for pair in parts for part in pair])
    assert len(fed[0]) == 4 * len(batches) > 4 and not multiprocessing.active_children()
    torch.testing.assert_close(*fed, atol=0, rtol=0)


def test_an_error_in_a_feeding_process_leaves_none_behind():
    def batch(passes, randoms):
        raise KgcapError("unreadable")

    feeder = Feeder(SimpleNamespace(batch=batch, reads_pictures=False), cat_recipe().training)
    feeder.processes = 2
    with pytest.raises(KgcapError, match="unreadable") as error:
        list(feeder([[number] for number in range(20)], 0))
    assert error.tb and not multiprocessing.active_children()  # while the traceback holds the loader
