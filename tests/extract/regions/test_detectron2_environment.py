"""The Detectron2 back end in its own environment. Set SNAKEMAKE_CONDA_PREFIX to make that only once."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from made_data import DEMO, ROOT
from made_detectron2 import (
    ANCHORS,
    CONFIG,
    NARROW,
    STAGES,
    visual_genome_arrays,
    write_labels,
    write_narrow_config,
    write_narrow_visual_genome,
    write_pickle,
)
from PIL import Image
from torch.nn import functional
from torchvision.ops import roi_pool

import kgcap
from kgcap.extract.regions.detectron2_pickle import convert
from kgcap.store.arrays import Shards

STOCK = {
    "C4": ("faster_rcnn_R_50_C4_1x", {}),
    "FPN": ("faster_rcnn_R_50_FPN_1x", {}),
    "DC5": ("faster_rcnn_R_50_DC5_1x", {}),
    "one box for all classes": ("faster_rcnn_R_50_C4_1x", {"ROI_BOX_HEAD": {"CLS_AGNOSTIC_BBOX_REG": True}}),
}
REFUSED = {
    "another network": ({"config": "C4.yaml", "labels": "80.txt"}, "vg.safetensors do not fit"),
    "too few labels": ({"labels": "80.txt"}, "80.txt has 80 labels"),
    "cascade": ({"config": "cascade.yaml"}, "cascade.yaml is not a Faster R-CNN"),
    "unknown key": ({"config": "misspelt.yaml"}, "MODEL.RESNET"),
    "no base": ({"config": "orphan.yaml"}, "absent.yaml"),
    "unknown backbone": ({"config": "backbone.yaml"}, "build_mine"),
}


def snakemake(folder, *arguments):
    command = [sys.executable, "-m", "snakemake", "--cores", "1", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


@pytest.fixture(scope="module")
def conda(tmp_path_factory):
    if not shutil.which("conda"):
        pytest.skip("put conda on PATH to run Detectron2 in its environment")
    prefix = os.environ.get("SNAKEMAKE_CONDA_PREFIX") or tmp_path_factory.mktemp("environments")
    return "--sdm", "conda", "--conda-prefix", Path(prefix).expanduser().resolve()


@pytest.fixture(scope="module")
def environment(conda, tmp_path_factory):
    folder = tmp_path_factory.mktemp("find")
    (folder / "Snakefile").write_text(
        f"rule find:\n    conda: {str(ROOT / 'envs/detectron2.yaml')!r}\n"
        "    shell: 'echo $CONDA_PREFIX > found'\n"
    )
    done = snakemake(folder, *conda)
    assert done.returncode == 0, done.stdout
    return Path((folder / "found").read_text().strip())


@pytest.fixture(scope="module")
def picture():
    blocks = np.random.default_rng(0).integers(0, 256, (9, 16, 3), np.uint8)
    return Image.fromarray(blocks).resize((160, 90))


@pytest.fixture(scope="module")
def unmoved():
    """Weights that move no box, so that each region's box is the anchor that it was pooled from."""
    arrays = visual_genome_arrays(NARROW)
    for name in arrays:
        if "anchor_deltas" in name or "bbox_pred" in name:
            arrays[name] *= 0
    arrays[ANCHORS] = (
        np.array([[-15.0 - n, -21.0 - n, 15.0 + n, 21.0 + n] for n in range(12)], np.float32) / 1.1
    )
    return arrays


@pytest.fixture(scope="module")
def answers(environment, picture, unmoved, tmp_path_factory):
    folder = tmp_path_factory.mktemp("detectron2")
    zoo = next(environment.glob("lib/python3.*/site-packages/detectron2/model_zoo/configs/COCO-Detection"))
    picture.save(folder / "picture.png")
    write_labels(folder / "1600.txt")
    write_labels(folder / "80.txt", 80)
    convert(write_pickle(folder / "vg.pkl", unmoved), folder / "vg.safetensors")
    write_narrow_config(folder / "vg.yaml")
    write_narrow_config(folder / "padded.yaml", CAFFE_MAXPOOL=False)
    write_narrow_config(folder / "cascade.yaml", ROI_HEADS={"NAME": "CascadeROIHeads"})
    write_narrow_config(folder / "misspelt.yaml", RESNET={"DEPTH": 50})
    write_narrow_config(folder / "orphan.yaml", folder / "absent.yaml")
    write_narrow_config(folder / "backbone.yaml", BACKBONE={"NAME": "build_mine"})
    write_narrow_config(folder / "none.yaml", PROPOSAL_GENERATOR={"MIN_SIZE": 999})
    usual = {"picture": "picture.png", "config": "vg.yaml", "weights": "vg.safetensors", "labels": "1600.txt"}
    cases = {"vg": {}, "stock pool": {"config": "padded.yaml"}, "no proposals": {"config": "none.yaml"}}
    for name, (base, changes) in STOCK.items():
        config = write_narrow_config(folder / f"{name}.yaml", zoo / f"{base}.yaml", **changes)
        cases[name] = {
            "stock": True,
            "config": config.name,
            "weights": f"{name}.safetensors",
            "labels": "80.txt",
        }
    cases |= {name: changes for name, (changes, _) in REFUSED.items()}
    (folder / "cases.json").write_text(json.dumps({name: usual | case for name, case in cases.items()}))
    (folder / "path").mkdir()
    (folder / "path/kgcap").symlink_to(Path(kgcap.__file__).parent)
    subprocess.run(
        [environment / "bin/python", ROOT / "tests/support/in_detectron2.py", "cases.json", "answers.json"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": "path", "CUDA_VISIBLE_DEVICES": ""},
        check=True,
    )
    return json.loads((folder / "answers.json").read_text())


@pytest.mark.parametrize("name", STOCK)
def test_regions_are_those_of_stock_detectron2(answers, name):
    found, stock = answers[name]["found"], answers[name]["stock"]
    assert found["labels"] == stock["labels"]
    assert len(set(found["labels"])) == 6
    assert len(np.unique(found["features"], axis=0)) > 1
    for part in "scores", "boxes", "features":
        np.testing.assert_allclose(found[part], stock[part], rtol=1e-4, atol=1e-5)


def caffe_features(arrays, image, boxes):
    """The Caffe network, layer by layer."""
    weights = {name: torch.from_numpy(array) for name, array in arrays.items()}

    def layer(name, values, **options):
        norm = (weights[f"{name}.norm.{part}"] for part in ("running_mean", "running_var", "weight", "bias"))
        return functional.batch_norm(functional.conv2d(values, weights[f"{name}.weight"], **options), *norm)

    values = layer("backbone.stem.conv1", image[None], stride=2, padding=3).relu()
    values = functional.max_pool2d(values, 3, stride=2, ceil_mode=True)
    for (stage, blocks), stride, gap in zip(STAGES.items(), (1, 2, 2, 1), (1, 1, 1, 2), strict=True):
        if stage == "roi_heads.res5":
            values = roi_pool(values, [boxes], 14, 1 / 16)
        for block in range(blocks):
            inner = layer(f"{stage}.{block}.conv1", values, stride=1 if block else stride).relu()
            inner = layer(f"{stage}.{block}.conv2", inner, padding=gap, dilation=gap).relu()
            shortcut = values if block else layer(f"{stage}.0.shortcut", values, stride=stride)
            values = (shortcut + layer(f"{stage}.{block}.conv3", inner)).relu()
    return values.mean(dim=(2, 3))


def test_the_visual_genome_config_gives_the_caffe_network(answers, unmoved, picture):
    found, size = answers["vg"]["found"], (250, 141)
    pixels = torch.tensor(np.asarray(picture.resize(size, Image.Resampling.BILINEAR)))
    image = (pixels.flip(-1) - torch.tensor([102.9801, 115.9465, 122.7717])).permute(2, 0, 1)
    features = caffe_features(unmoved, image, torch.tensor(found["boxes"]) * torch.tensor(size * 2))
    np.testing.assert_allclose(found["features"], features, rtol=1e-3, atol=1e-4)
    weight, bias = (unmoved[f"roi_heads.box_predictor.cls_score.{part}"] for part in ("weight", "bias"))
    scores = torch.tensor(features.numpy() @ weight.T + bias).softmax(-1)
    classes = [int(label.split()[1]) for label in found["labels"]]
    np.testing.assert_allclose(found["scores"], scores[range(6), classes], rtol=1e-3)
    assert not np.allclose(answers["stock pool"]["found"]["features"], features, rtol=1e-3, atol=1e-4)


def test_anchors_in_the_file_come_before_those_of_the_config(answers, unmoved):
    boxes = np.array(answers["vg"]["found"]["boxes"])
    unclipped = (boxes > 0) & (boxes < 1)
    edges = (boxes * [250, 141, 250, 141])[:, None]
    off_the_grid = np.abs((edges - unmoved[ANCHORS] + 8) % 16 - 8) * unclipped[:, None]
    assert unclipped.any(axis=1).all()
    assert off_the_grid.max(axis=2).min(axis=1).max() < 1e-3


def test_a_frame_may_have_no_proposals(answers):
    assert answers["no proposals"]["found"] == {"features": [], "boxes": [], "labels": [], "scores": []}


@pytest.mark.parametrize("name", REFUSED)
def test_files_that_do_not_fit_are_named(answers, name):
    assert REFUSED[name][1] in answers[name]["error"]


@pytest.fixture
def project(tmp_path):
    convert(write_narrow_visual_genome(tmp_path / "vg.pkl"), tmp_path / "Ann's $weights.safetensors")
    (tmp_path / "videos").mkdir()
    rows = {"cat_zoom": "train", "cat_pan": "val", "coffee_pan": "test"}
    for video in rows:
        shutil.copy(DEMO / f"videos/{video}.mp4", tmp_path / "videos")
    (tmp_path / "captions.csv").write_text(
        "video,caption,split\n" + "".join(f"{video},a thing,{split}\n" for video, split in rows.items())
    )
    dataset = {"name": "d", "format": "table", "annotations": "captions.csv", "videos": "videos", "shards": 1}
    regions = {
        "backend": "detectron2",
        "config": write_narrow_config(tmp_path / "narrow.yaml", CONFIG).name,
        "weights": "Ann's $weights.safetensors",
        "labels": write_labels(tmp_path / "labels.txt").name,
        "frames_per_video": 2,
    }
    config = {"dataset": dataset, "regions": regions, "use": {"general_graph": False}, "runs": {"r": {}}}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    return tmp_path


def test_the_workflow_runs_its_own_kgcap_in_the_environment(conda, project, monkeypatch):
    package = shutil.copytree(Path(kgcap.__file__).parent, project / "site/kgcap")
    (package / "home_files").symlink_to(ROOT)  # as in a wheel
    with (package / "extract/regions/detectron2_network.py").open("a") as file:
        file.write("print('the copy ran')\n")
    # Detectron2 imports OpenCV if it can, and its environment has none.
    (project / "site/cv2.py").write_text("raise RuntimeError('built for another Python')\n")
    monkeypatch.setenv("PYTHONPATH", str(project / "site"))
    done = snakemake(project, "regions", "--snakefile", ROOT / "Snakefile", *conda)
    assert done.returncode == 0, done.stdout
    assert "the copy ran" in done.stdout
    assert "Traceback" not in done.stdout
    regions = Shards(project.glob("results/**/regions/**/*.h5"), "regions")
    assert [regions[video]["features"].shape for video in regions] == [(12, 32 * NARROW)] * 3
    (log,) = project.glob("results/**/regions/**/*.log")
    assert "done in" in log.read_text()


@pytest.mark.skipif(bool(find_spec("detectron2")), reason="Detectron2 is installed beside kgcap")
def test_without_the_environment_the_job_gives_the_remedy(project):
    done = snakemake(project, "regions", "--snakefile", ROOT / "Snakefile")
    assert done.returncode != 0
    assert "run with `--sdm conda`" in done.stdout
    assert "Traceback" not in done.stdout
