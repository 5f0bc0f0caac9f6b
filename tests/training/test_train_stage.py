import json
import logging
import pickle
import signal
import subprocess
import threading
import zipfile
from dataclasses import replace

import pytest
import torch
import warm
from made_batches import packed, random_context, random_model
from made_data import ANIMALS, animal_sources, small_recipe
from marks import on_cpu
from pycocotools.coco import COCO
from safetensors import safe_open
from safetensors.torch import save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from kgcap.config.schema import Decoding, Training
from kgcap.errors import KgcapError
from kgcap.store.model import read_model
from kgcap.training import loop
from kgcap.training.predict import predict
from kgcap.training.stage import train_model
from kgcap.training.trainer import Trainer
from kgcap.utils import stopping

KILLED_RUN = """
import os, pickle, signal, sys, torch
from kgcap.utils import stopping
from kgcap.training import stage, trainer
threads, step, arguments = pickle.load(sys.stdin.buffer)
torch.set_num_threads(threads)
stopping.SECONDS_BETWEEN_SAVES = 0
learn = trainer.Trainer.learn
trainer.Trainer.learn = lambda self, parts, stand_in: (
    os.kill(os.getpid(), signal.SIGKILL) if self.step == step else learn(self, parts)
)
stage.train_model(*arguments)
"""


@pytest.fixture
def sources(tmp_path, monkeypatch):
    return animal_sources(tmp_path, monkeypatch)


def trained(sources, recipe, name="model"):
    folder = sources.clips.parent
    train_model(sources, recipe, {}, folder / "resume", folder / name)
    return read_model(folder / name)


def predicted(sources, **decoding):
    folder = sources.clips.parent
    predict(folder / "model", sources, Decoding(**decoding), folder / "p.json", folder / "a.json")
    return json.loads((folder / "p.json").read_text())


def same(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[name], second[name]) for name in first)


def test_the_model_learns_to_name_what_the_features_show(sources):
    trained(sources, small_recipe(epochs=25))
    for beam in 1, 3:
        assert [entry["caption"].split()[1] for entry in predicted(sources, beam=beam)] == ANIMALS

    references = COCO()
    references.dataset = {
        "info": {},
        "images": [{"id": f"v{index}"} for index in range(32, 36)],
        "annotations": [],
    }
    references.createIndex()
    assert len(references.loadRes(str(sources.clips.with_name("p.json"))).anns) == 4


@pytest.mark.parametrize("without", ["appearance", "regions", "transcripts"])
def test_each_source_can_be_switched_off(sources, without):
    sources = replace(sources, **{without: []})
    history = trained(sources, small_recipe(epochs=2))[1]["history"]
    assert history[1]["loss"] < history[0]["loss"]
    assert len(predicted(sources, split="val")) == 8


@on_cpu
def test_a_killed_run_ends_with_the_same_weights(sources, tmp_path, caplog):
    recipe = small_recipe(epochs=4)
    whole = trained(sources, recipe, "whole")
    arguments = (sources, recipe, {}, tmp_path / "resume", tmp_path / "model")
    for step in 9, 18:  # inside the second epoch, then just after the third
        job = pickle.dumps((torch.get_num_threads(), step, arguments))
        assert subprocess.run([warm.python(), "-c", KILLED_RUN], input=job).returncode == -signal.SIGKILL

    with caplog.at_level(logging.INFO, "kgcap"):
        trained(sources, small_recipe(epochs=1), "other")
        assert "resuming" not in caplog.text
        resumed = trained(sources, recipe)
    assert "resuming at step 18" in caplog.text
    assert same(whole[0], resumed[0])
    assert whole[1] == resumed[1]
    assert not list((tmp_path / "resume").iterdir())


def test_a_run_told_to_stop_in_its_last_validation_keeps_its_state(sources, monkeypatch, caplog):
    monkeypatch.setattr(stopping, "asked", threading.Event())
    monkeypatch.setattr(loop, "cider", lambda *_: stopping.asked.set() or 1.0)
    with pytest.raises(stopping.StoppedError):
        trained(sources, small_recipe(epochs=1))
    stopping.asked.clear()
    caplog.clear()
    with caplog.at_level(logging.INFO, "kgcap"):
        assert len(trained(sources, small_recipe(epochs=1), "again")[1]["history"]) == 1
    assert "resuming" in caplog.text and "epoch 1 of" not in caplog.text


def test_tensorboard_follows_a_training_as_it_goes_and_across_a_crash(sources, tmp_path, monkeypatch):
    def read():
        (folder,) = (tmp_path / "events").iterdir()
        events = EventAccumulator(str(folder)).Reload()
        return {
            tag: [(own.step, own.value) for own in events.Scalars(tag)] for tag in events.Tags()["scalars"]
        }

    def train():
        train_model(sources, recipe, {}, tmp_path / "resume", tmp_path / "model", events=tmp_path / "events")

    recipe, learn, rates = small_recipe(epochs=2), Trainer.learn, {}

    def crashing(self, parts, stand_in):
        if self.step == 9 and not rates.get("crashed"):
            rates["crashed"] = True
            raise KeyboardInterrupt
        loss = learn(self, parts, stand_in)
        rates[self.step] = max(group["lr"] for group in self.optimizer.param_groups)
        return loss

    monkeypatch.setattr(Trainer, "learn", crashing)
    with pytest.raises(KeyboardInterrupt):
        train()
    assert [len(read()[tag]) for tag in ("step/loss", "epoch/loss")] == [9, 1]
    for _ in "resumed after the first epoch", "trained anew":
        train()
        found, history = read(), read_model(tmp_path / "model")[1]["history"]
        assert found["step/learning_rate"] == [(step, pytest.approx(rates[step])) for step in range(1, 13)]
        for tag, key in {"epoch/loss": "loss", "epoch/validation_cider": "val_cider"}.items():
            assert found[tag] == [(6 * own["epoch"], pytest.approx(own[key])) for own in history]


def test_the_epoch_with_the_best_validation_score_is_kept(sources, monkeypatch):
    scores, averages, caption = iter([10.0, 30.0, 20.0]), [], loop.caption_clips

    def watched(model, examples, clips, settings):
        assert {clip.split for clip in clips} == {"val"}
        averages.append({name: weight.to("cpu", copy=True) for name, weight in model.state_dict().items()})
        return caption(model, examples, clips, settings)

    monkeypatch.setattr(loop, "caption_clips", watched)
    monkeypatch.setattr(loop, "cider", lambda *_: next(scores))
    weights, description = trained(sources, small_recipe(epochs=3))
    assert description["best_epoch"] == 2
    assert [same(weights, average) for average in averages] == [False, True, False]


@on_cpu
def test_test_captions_do_not_reach_the_weights_and_the_seed_does(tmp_path, monkeypatch):
    first, second, reseeded = (
        trained(animal_sources(tmp_path, monkeypatch, caption), small_recipe(epochs=1, seed=seed))[0]
        for caption, seed in [("a zebra", 0), ("a cat is running", 0), ("a zebra", 1)]
    )
    assert same(first, second)
    assert not same(first, reseeded)


def test_the_average_follows_its_decay():
    trainer = Trainer(random_model(), Training(learning_rate=0.1, average_decay=0.2), 10, torch.device("cpu"))
    expected = trainer.model.external_head.weight.detach().clone()
    for decay in 1 / 10, 2 / 11, 0.2:
        trainer.learn([(random_context(), packed([[5]], [[6]]))])
        expected = decay * expected + (1 - decay) * trainer.model.external_head.weight.detach()
    torch.testing.assert_close(trainer.average.external_head.weight, expected)


def test_a_diverging_run_stops_with_the_remedy(sources):
    with pytest.raises(KgcapError, match="learning_rate"):
        trained(sources, small_recipe(learning_rate=1e30))


def test_weights_that_the_last_step_ruins_never_replace_a_model(sources, tmp_path, monkeypatch):
    before, learn = trained(sources, small_recipe(epochs=1)), Trainer.learn

    def ruining(trainer, *arguments, **options):
        loss = learn(trainer, *arguments, **options)
        if trainer.step == trainer.steps:
            trainer.average.external_head.weight.data[0, 0] = torch.inf
        return loss

    monkeypatch.setattr(Trainer, "learn", ruining)
    with pytest.raises(KgcapError, match=r"external_head\.weight is not finite after step"):
        trained(sources, small_recipe(epochs=1, seed=1))
    assert same(read_model(tmp_path / "model")[0], before[0])


@pytest.mark.parametrize(
    ("value", "message"), [(torch.nan, "damaged: .* is not finite"), (1e38, "scores that are not finite")]
)
def test_stored_weights_that_give_no_number_are_an_error_and_no_empty_caption(
    sources, tmp_path, value, message
):
    trained(sources, small_recipe(epochs=1))
    with safe_open(path := tmp_path / "model/weights.safetensors", "pt") as file:
        ruined = {name: torch.full_like(file.get_tensor(name), value) for name in file.offset_keys()}
        header = file.metadata()
    save_file(ruined, path, header)
    with pytest.raises(KgcapError, match=message):
        predicted(sources)


@on_cpu
def test_a_state_with_one_wrong_byte_is_not_resumed(sources, tmp_path, monkeypatch, caplog):
    whole = trained(sources, small_recipe(epochs=1), "whole")
    monkeypatch.setattr(stopping, "asked", threading.Event())
    stopping.asked.set()
    with pytest.raises(stopping.StoppedError):
        trained(sources, small_recipe(epochs=1))
    stopping.asked.clear()
    (state,) = tmp_path.glob("resume/*.pt")
    with zipfile.ZipFile(state) as archive:
        tensor = archive.read(
            max(archive.infolist(), key=lambda entry: entry.file_size * ("/data/" in entry.filename))
        )
    state.write_bytes(state.read_bytes().replace(tensor, bytes([tensor[0] ^ 1]) + tensor[1:], 1))
    assert same(trained(sources, small_recipe(epochs=1))[0], whole[0])
    assert "is damaged, so training starts again" in caplog.text


def test_weights_have_the_usual_permissions_and_damage_is_named(sources, tmp_path):
    trained(sources, small_recipe(epochs=1))
    weights = tmp_path / "model/weights.safetensors"
    assert weights.stat().st_mode == sources.clips.stat().st_mode
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(KgcapError, match=r"weights\.safetensors"):
        predicted(sources)
