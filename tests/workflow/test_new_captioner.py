"""The toy captioner of docs/extending.md, added as the page says: one folder and one line."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import yaml
from made_data import DEMO, ROOT
from made_project import Project
from safetensors.numpy import load_file

BLOCKS = re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", (ROOT / "docs/extending.md").read_text("utf-8"))
CAPTIONS = """video,caption,split
cat_zoom,one cat is sitting,train
cat_pan,one cat is sitting,train
rocket_zoom,the rocket stands,train
rocket_pan,the rocket stands,train
broken,no video,train
coffee_zoom,a cup,val
coffee_pan,a mug,val
cat_silent,one cat is sitting there,test
camera_wide,a man has a camera,test
"""
DATASET = {"name": "d", "format": "table", "annotations": "c.csv", "videos": "videos", "shards": 2}
TOY = "src/kgcap/models/toy"
MODEL = {"train_model": 1, "predict": 1, "score_run": 1}
COLOURS = {"extract_colour": 2, "report_skipped": 1}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    (runs,) = (yaml.safe_load(text) for kind, text in BLOCKS if kind == "yaml")
    project = Project(tmp_path_factory.mktemp("toy"), {"dataset": DATASET} | runs).install()
    (project.folder / TOY).mkdir()
    project.append(f"{TOY}/__init__.py", "")
    for kind, text in BLOCKS:
        name, _, code = text.removeprefix("# ").partition("\n")
        if kind == "python":
            assert name.startswith(f"{TOY}/")
            project.append(name, code)
        elif kind == "text":
            assert code.count("\n") == 1
            edit(project, name, "CAPTIONERS = {\n", f"CAPTIONERS = {{\n{code}")
    shutil.copytree(DEMO / "videos", project.folder / "videos")
    project.append("videos/broken.mp4", "not a video")
    project.append("c.csv", CAPTIONS)
    project.kgcap("run", "report")
    return project


def edit(project, name, old, new):
    path = project.folder / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_it_trains_and_is_scored(finished):
    predictions = finished.read("results/runs/toy/predictions.json")
    assert {entry["image_id"]: entry["caption"] for entry in predictions}[
        "cat_silent"
    ] == "one cat is sitting"
    assert finished.read("results/runs/toy/scores.json")["cider"] > 0
    assert finished.read("results/runs/toy/model/model.json")["reads"] == ["colour"]
    assert "broken" in str(finished.read("results/data/d/colour/*/skipped.json"))


def test_it_is_in_the_report(finished):
    page = (finished.folder / "results/report.html").read_text("utf-8")
    assert "<strong>toy</strong>" in page
    assert "one cat is sitting" in page.replace("one cat is sitting there", "")


def test_a_moved_model_captions_new_videos(finished, tmp_path):
    shutil.copytree(finished.folder / "results/runs/toy/model", tmp_path / "model")
    for name, source in {"a": "cat_silent", "b": "rocket_pan"}.items():
        shutil.copy(DEMO / f"videos/{source}.mp4", tmp_path / f"{name}.mp4")
    videos, output = [str(tmp_path / name) for name in ("a.mp4", "b.mp4")], tmp_path / "said.json"
    finished.kgcap("caption", *videos, "--model", str(tmp_path / "model"), "--output", str(output))
    assert re.findall(r'"caption": "(.*?)"', json.dumps(json.loads(output.read_text()))) == [
        "one cat is sitting",
        "the rocket stands",
    ]


@pytest.mark.parametrize(
    ("file", "old", "new", "jobs"),
    [
        ("../cat/network.py", "range(3)", "0, 1, 2", {}),
        ("network.py", "10 *", "5 *", MODEL),
        ("spec.py", "width: int = 32", "width: int = 16", MODEL),
        ("spec.py", "width: int = 32", "width: int = 32\n    later: bool = False", {}),
        ("spec.py", "SPEC =", "GAIN = 5\nSPEC =", COLOURS | MODEL),
        ("colour.py", "/ 255", "/ 256", COLOURS | MODEL),
    ],
)
def test_an_edit_reruns_what_follows_it(finished, tmp_path, file, old, new, jobs):
    project = finished.copy(tmp_path / "copy")
    edit(project, f"{TOY}/{file}", old, new)
    assert project.planned("score") == jobs


@pytest.mark.parametrize("name", ["motion", "transcripts", "dataset", "toy"])
def test_an_input_may_not_take_a_name_of_kgcaps(finished, tmp_path, name):
    project = finished.copy(tmp_path / "copy")
    edit(project, f"{TOY}/spec.py", '{"colour":', f'{{"{name}":')
    done = subprocess.run(
        [sys.executable, "-c", "import kgcap.config.schema"], env=project.environment, capture_output=True
    )
    assert f"The name `{name}` is taken" in done.stderr.decode()


def test_ranking_by_agreement_trains_nothing_and_moves_with_the_model(finished, tmp_path):
    """So hot that its captions are not the likeliest ones."""
    project = finished.copy(tmp_path / "copy")
    project.configure(decoding={"ranker": "agreement", "temperature": 10, "samples": 4})
    assert project.planned("score") == {"predict": 1, "score_run": 1}
    project.kgcap("run")
    (ranked,) = (
        entry["caption"]
        for entry in project.read("results/runs/toy/predictions.json")
        if entry["image_id"] == "cat_silent"
    )
    model = shutil.copytree(project.folder / "results/runs/toy/model", tmp_path / "model")
    said = [
        project.kgcap("caption", str(DEMO / "videos/cat_silent.mp4"), "--model", str(model), "--json", *more)
        for more in ([], ["--beam", "1"])
    ]
    assert ranked != "one cat is sitting"
    assert [re.findall(r'"caption": "(.*?)"', text) for text in said] == [[ranked], ["one cat is sitting"]]


def test_a_relative_import_is_followed(finished, tmp_path):
    project = finished.copy(tmp_path / "copy")
    edit(project, f"{TOY}/captioner.py", "from kgcap.models.toy.network", "from .network")
    code = "from kgcap.workflow.reruns.releases import digests_of; print(*digests_of(['captioner.toy']))"
    done = subprocess.run(
        [sys.executable, "-c", code], env=project.environment, capture_output=True, check=True
    )
    assert b"kgcap.models.toy.network" in done.stdout.split()


PRIOR = """
import numpy as np
import torch


def load(settings):
    return {"bias": torch.from_numpy(np.load(settings.table))}, {"from": "a table"}
"""
PRIOR_SPEC = """
from kgcap.config.backend import File
from kgcap.config.spec import NewWeights


class Prior(Chosen):
    backend: str = "table"
    table: str | None = None


PRIOR = NewWeights(Prior, {"table": Backend("kgcap.models.toy.prior", files={"table": File("a bias")})})
SPEC = Spec(Settings, lambda run: ["colour", "prior", "concepts"], {"colour": COLOUR, "prior": PRIOR})
"""
STARTED = """

class Started(Toy):
    def start(self, data):
        network, (weights, description) = self.network(), data.pretrained("prior")
        assert description == {"from": "a table"}
        network.colour.bias.requires_grad_(False).copy_(weights["bias"])
        return network


CAPTIONER = Started
"""


def test_its_pretrained_weights_are_checked_loaded_and_tracked(finished, tmp_path):
    """It reads concepts too, and names none."""
    project = finished.copy(tmp_path / "copy")
    for name, code in {"prior": PRIOR, "spec": PRIOR_SPEC, "captioner": STARTED}.items():
        project.append(f"{TOY}/{name}.py", code)
    project.configure(prior={"table": "bias.npy"})
    assert "bias.npy" in project.kgcap("check", fails=True)

    np.save(project.folder / "bias.npy", np.full(32, 0.25, np.float32))
    project.kgcap("run")
    assert (
        load_file(project.folder / "results/runs/toy/model/weights.safetensors")["colour.bias"] == 0.25
    ).all()
    np.save(project.folder / "bias.npy", np.zeros(32, np.float32))
    assert project.planned("score") == {"prepare_prior": 1} | MODEL


@pytest.mark.parametrize(
    ("declared", "settings", "told"),
    [
        ('["transcripts"]', {"speech": {"backend": "none"}}, "would read nothing of a clip"),
        ('["colour"], shared={"frames": True}', {}, "cannot share `frames`"),
        ('["dense_frames"]', {"backbone": {"size": 64, "frames": 4}}, "Ready to run"),
    ],
)
def test_a_declaration_is_checked_before_any_job(finished, tmp_path, declared, settings, told):
    project = finished.copy(tmp_path / "copy")
    edit(project, f"{TOY}/spec.py", '["colour"]', declared)
    project.configure(**settings)
    assert told in project.kgcap("check", fails=told != "Ready to run")
