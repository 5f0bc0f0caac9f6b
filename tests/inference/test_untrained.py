"""Captions with no training, from the published SmolVLM2."""

import csv
import json
import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
import yaml
from made_data import DEMO
from made_project import Project
from marks import long

import kgcap
from kgcap.cli import main
from kgcap.data.media.container import BadVideo
from kgcap.inference.caption import Caption
from kgcap.models.ranking import Candidate
from kgcap.utils.home import HOME, RESOURCES
from kgcap.workflow import draft
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.planning.study import Study


@pytest.fixture(scope="module")
def model():
    return kgcap.load_model()


def test_a_caption_is_that_of_transformers_up_to_its_first_stop(model, monkeypatch):
    reader, read = model._read, []
    network, features = reader.network, reader.network.model.model.vision_model.forward
    encode, seen = network.encode, []
    monkeypatch.setattr(network, "encode", lambda context: read.append(context) or encode(context))

    def once(*arguments, **options):
        """The frames take most of the time."""
        if not seen:
            seen.append(features(*arguments, **options))
        return seen[0]

    monkeypatch.setattr(network.model.model.vision_model, "forward", once)
    (clip,) = model.caption(DEMO / "videos/cat_pan.mp4", beam=1)
    assert re.search(r"\bcat\b", clip.caption)
    with torch.inference_mode():
        ids = network.model.generate(input_ids=read[0].prompt, pixel_values=read[0].pixels, max_new_tokens=30)
    assert reader.captioner.tokenizer.decode(ids[0, read[0].prompt.shape[1] :].tolist()).startswith(
        clip.caption
    )
    again = reader.captioner.tokenizer.encode(clip.caption)
    assert again == ids[0, read[0].prompt.shape[1] :].tolist()[: len(again)]
    assert not set(".,") & set(clip.caption)
    assert re.search(r"\bcat\b", model.caption(DEMO / "videos/cat_pan.mp4")[0].caption)


def test_given_speech_is_in_the_prompt_as_text(model, monkeypatch, tmp_path):
    (said := tmp_path / "said.json").write_text(
        json.dumps({"segments": [{"start": 0, "end": 1, "text": "Her name is Tibbles"}]})
    )
    captioner, contexts = model._read.captioner, []

    def decode(network, clips, settings):
        contexts.extend(
            captioner.context([replace(clips[0], transcripts=text)])
            for text in (clips[0].transcripts, "<image>")
        )
        return [([Candidate("a cat", 0)], None)]

    monkeypatch.setattr(captioner, "decode", decode)
    (clip,) = model.caption(DEMO / "videos/cat_pan.mp4", transcripts=said)
    assert clip.speech == "Her name is Tibbles"
    assert "Said in the clip: Her name is Tibbles" in captioner.tokenizer.decode(
        contexts[0].prompt[0].tolist()
    )
    image = model._read.network.model.config.image_token_id
    assert [int((context.prompt == image).sum()) for context in contexts] == [128, 128]


def test_another_kind_of_model_is_named(tmp_path, capsys):
    (tmp_path / "config.json").write_text('{"model_type": "t5"}')
    assert main(["caption", str(DEMO / "videos/cat_pan.mp4"), "--vlm", str(tmp_path)]) == 1
    assert "it is a t5, not a SmolVLM" in capsys.readouterr().err


@long
def test_it_is_a_run_like_any_other_with_no_training_clips(model, tmp_path):
    (tmp_path / "c.csv").write_text("video,caption,split\ncat_pan,a cat,test\ncoffee_zoom,a cup,test\n")
    dataset = {
        "name": "d",
        "format": "table",
        "annotations": "c.csv",
        "videos": str(DEMO / "videos"),
        "shards": 1,
    }
    project = Project(
        tmp_path, {"preset": "best", "dataset": dataset, "captioner": {"backend": "vlm"}}
    ).install()
    project.snakemake("report")
    expected = [entry["caption"] for entry in project.read("results/runs/vlm/predictions.json")]
    for own in model, kgcap.load_model(tmp_path / "results/runs/vlm"):
        assert [
            own.caption(DEMO / f"videos/{name}.mp4")[0].caption for name in ("cat_pan", "coffee_zoom")
        ] == expected


def test_init_without_captions_resumes_and_leaves_a_table_that_trains(tmp_path, monkeypatch, capsys):
    (videos := tmp_path / "videos").mkdir()
    names, asked = ["=sum.mp4", "a,b.mp4", "bad.mp4", "c.mp4", "d.mp4"], []
    for name in names:
        shutil.copy(DEMO / "videos/cat_silent.mp4", videos / name)

    def caption(file):
        asked.append(file.name)
        if file.name == "bad.mp4":
            raise BadVideo(f"{file} is truncated.")
        if asked.count("d.mp4") == 1 and file.name == "d.mp4":
            raise kgcap.KgcapError("The disk is full.")
        return [Caption(0.0, 2.0, f"=<b>{file.stem}</b>, é")]

    monkeypatch.setattr(draft, "Model", lambda vlm: SimpleNamespace(caption=caption))
    command = ["init", str(work := tmp_path / "work"), "--videos", str(videos)]
    assert [main(command), main(command)] == [1, 0]
    assert asked == [*names, "bad.mp4", "d.mp4"]
    assert "bad.mp4 is truncated" in capsys.readouterr().out
    with (work / "captions.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.reader(file))
    assert rows[:3] == [["video", "caption"], ["./=sum.mp4", "<b>=sum</b>, é"], ["a,b.mp4", "<b>a,b</b>, é"]]
    assert "&lt;b&gt;c&lt;/b&gt;" in (work / "captions.html").read_text()
    assert not (work / "captions.unfinished").exists()
    monkeypatch.chdir(work)
    plan = Plan(Study(yaml.safe_load((work / "config.yaml").read_text()), RESOURCES, ""), HOME)
    inventory = plan.layout(*plan.require(["best"])).inventory
    assert (plan.missing, len(inventory.video_index(plan.runs["best"].steps["frames"]).found)) == ([], 4)
    (work / "config.yaml").unlink()
    assert main(command) == 1
    assert "captions.csv exists" in capsys.readouterr().err
