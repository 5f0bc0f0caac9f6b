import threading
from dataclasses import replace

import numpy as np
import pytest
from made_cat import animal_inputs, cat_recipe
from made_concepts import write_pieces
from made_data import ANIMALS
from marks import on_cpu

from kgcap.config.schema import Concepts, Parser
from kgcap.data.alignment import clip_labels
from kgcap.errors import KgcapError
from kgcap.extract.concepts.labels import label_concepts
from kgcap.store.arrays import Shards
from kgcap.store.clips import Clip, read_clips, write_clips
from kgcap.store.concepts import read_labels, write_labels
from kgcap.training.parser import deal_folds, predict_concepts
from kgcap.utils import stopping

PARSER = Parser(folds=3, epochs=25, batch_size=8, learning_rate=0.01)


def regions(sources):
    paths = [sources.clips.with_name(f"{fold}.h5") for fold in range(PARSER.folds)]
    for fold, path in enumerate(paths):
        predict_concepts(sources, cat_recipe(), PARSER, fold, path)
    return Shards(paths, "regions")


def scores(shards):
    return {video: shards[video]["scores"][:].tolist() for video in shards}


def test_every_clip_gets_labels_without_pictures(tmp_path):
    shards = regions(animal_inputs(tmp_path))
    for index in range(36):
        assert clip_labels(shards[f"v{index}"], None, None) == sorted([ANIMALS[index % 4], "run"])
    assert shards["v0"]["features"].shape == (2, 0)
    assert np.isnan(shards["v0"]["boxes"]).all()
    assert clip_labels(shards["v0"], 0.5, 1.0) == []


@on_cpu
def test_a_clips_own_labels_reach_only_the_other_folds(tmp_path):
    sources = animal_inputs(tmp_path)
    before, stored = scores(regions(sources)), read_labels(sources.concepts[0])
    stored.labels["v0"] = ["zebra"]
    write_labels(sources.concepts[0], {}, stored)
    after, folds = scores(regions(sources)), deal_folds(read_clips(sources.clips), PARSER.folds)
    assert {v for v in before if before[v] == after[v]} == {v for v in folds if folds[v] == folds["v0"]}


@on_cpu
def test_only_training_captions_reach_the_regions(tmp_path):
    pieces = write_pieces(tmp_path / "bert", "a the is run running cat dog horse bird zebra chase ##s")

    def after_rewriting(*splits):
        sources = animal_inputs(tmp_path)
        clips = [
            replace(clip, captions=(*clip.captions, "a zebra chases a cat")) if clip.split in splits else clip
            for clip in read_clips(sources.clips)
        ]
        write_clips(sources.clips, {}, clips)
        settings = Concepts(model=str(pieces), vocabulary="training")
        label_concepts(sources.clips, settings, sources.concepts[0], tmp_path / "statistics.json")
        return scores(regions(sources))

    assert after_rewriting("val", "test") == after_rewriting() != after_rewriting("train")


def test_folds_go_by_video_and_are_even():
    clips = [Clip(f"{v}-{n}", f"v{v}", n, n + 1, "train", ("a",)) for v in range(6) for n in range(v + 1)]
    assert sorted(deal_folds(clips, 3).values()) == [0, 0, 1, 1, 2, 2]
    with pytest.raises(KgcapError, match=r"6 training videos.*parser\.folds"):
        deal_folds(clips, 7)


@on_cpu
def test_a_stopped_parser_continues_to_the_same_concepts(tmp_path, monkeypatch, caplog):
    arguments = animal_inputs(tmp_path), cat_recipe(), Parser(folds=3, epochs=2, batch_size=8), 0
    predict_concepts(*arguments, tmp_path / "whole.h5")
    monkeypatch.setattr(stopping, "asked", threading.Event())
    stopping.asked.set()
    for _ in range(3):
        with pytest.raises(stopping.StoppedError):
            predict_concepts(*arguments, tmp_path / "cut.h5", tmp_path / "resume")
    stopping.asked.clear()
    with caplog.at_level("INFO", "kgcap"):
        predict_concepts(*arguments, tmp_path / "cut.h5", tmp_path / "resume")
    assert "resuming at step 3" in caplog.text
    assert (tmp_path / "cut.h5").read_bytes() == (tmp_path / "whole.h5").read_bytes()
