"""Two processes on a CPU against one. This process is the first of the two, so its side can be watched."""

import sys
import threading
from dataclasses import replace

import pytest
import torch
import warm
from made_cat import animal_inputs, cat_recipe
from made_data import animal_sources, small_recipe
from marks import on_cpu

from kgcap.errors import KgcapError
from kgcap.models import captioner
from kgcap.models.textkg.spec import Settings as TextKG
from kgcap.store.model import read_model
from kgcap.training import launch, loop
from kgcap.training.launch import Shape
from kgcap.training.stage import train_model
from kgcap.training.trainer import Trainer
from kgcap.utils import stopping

pytestmark = on_cpu
# 24 clips make three batches of 7 and one of 3, or one of 23 and one of a single clip. Nothing is clipped.
UNEVEN = {"epochs": 6, "batch_size": 7, "passes_at_once": 3, "gradient_norm": 1e9}
LONELY = {"epochs": 4, "batch_size": 23, "gradient_norm": 1e9}


@pytest.fixture
def watched(tmp_path, monkeypatch):
    learn, search, caption = Trainer.learn, captioner.search, loop.caption_clips
    monkeypatch.setattr(sys, "executable", warm.python())

    def train(sources, recipe, processes):
        seen = {"gradients": [], "passes": 0, "decoded": 0, "captions": []}

        def learning(trainer, parts, stand_in):
            loss = learn(trainer, parts, stand_in)
            seen["gradients"].append({name: weight.grad for name, weight in trainer.model.named_parameters()})
            seen["passes"] += sum(len(captions.words) for _, captions in parts)
            return loss

        def searching(model, state, clips, *rest):
            seen["decoded"] += clips
            return search(model, state, clips, *rest)

        def captioning(*arguments):
            seen["captions"].append(entries := caption(*arguments))
            return entries

        monkeypatch.setattr(Trainer, "learn", learning)
        monkeypatch.setattr(captioner, "search", searching)
        monkeypatch.setattr(loop, "caption_clips", captioning)
        train_model(sources, recipe, {}, tmp_path / "resume", tmp_path / "model", shape=Shape(1, processes))
        return seen | read_model(tmp_path / "model")[1]

    return train


def assert_agree(one, two):
    torch.testing.assert_close(two["gradients"][:4], one["gradients"][:4], atol=2e-5, rtol=1e-3)
    assert two["captions"] == one["captions"]
    for first, second in zip(one["history"], two["history"], strict=True):
        assert second == first | {"loss": pytest.approx(first["loss"], rel=1e-4)}
    assert one["history"][-1]["val_cider"] > 0
    assert (one["processes"], two["processes"]) == (1, 2)


def test_cat_has_the_same_gradients_and_scores_with_uneven_shares(watched, tmp_path):
    sources, recipe = animal_inputs(tmp_path), cat_recipe(cat={"dropout": 0, "checkpointing": True}, **UNEVEN)
    one, two = (watched(sources, recipe, processes) for processes in (1, 2))
    assert_agree(one, two)
    assert (one["passes"], two["passes"]) == (6 * 24, 6 * 14)
    assert (one["decoded"], two["decoded"]) == (6 * 8, 6 * 5)


def test_textkg_has_the_same_where_a_process_gets_no_clip(watched, tmp_path, monkeypatch):
    network = TextKG(width=32, heads=2, feed_forward=32, dropout=0)
    recipe = small_recipe(**LONELY).model_copy(update={"textkg": network})
    sources = replace(animal_sources(tmp_path, monkeypatch), transcripts=[])
    assert_agree(*(watched(sources, recipe, processes) for processes in (1, 2)))


def test_a_team_that_is_stopped_saves_and_one_process_continues(watched, tmp_path, monkeypatch):
    sources, recipe = animal_inputs(tmp_path), cat_recipe(cat={"dropout": 0}, **LONELY)
    whole = watched(sources, recipe, 1)
    monkeypatch.setattr(stopping, "asked", threading.Event())
    stopping.asked.set()
    with pytest.raises(stopping.StoppedError):
        watched(sources, recipe, 2)
    stopping.asked.clear()
    rest = watched(sources, recipe, 1)
    assert len(rest["gradients"]) == len(whole["gradients"]) - 1
    torch.testing.assert_close(rest["gradients"][:2], whole["gradients"][1:3], atol=2e-5, rtol=1e-3)


def test_a_process_that_cannot_start_is_told_of_at_once(monkeypatch):
    monkeypatch.setattr(launch, "WORKER", "no_such_module")
    with pytest.raises(KgcapError, match="ended with status 1"), launch.leading(Shape(1, 2), ""):
        pass


def test_several_nodes_need_slurm(monkeypatch):
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    with pytest.raises(KgcapError, match="needs a Slurm job"), launch.leading(Shape(2, 1), ""):
        pass
