"""Today's code in a folder that kgcap 0.1.0 wrote."""

import json
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from first_release import CONFIG, NEW_VIDEOS, unpack
from made_data import DEMO
from made_project import Project

import kgcap
from kgcap.cli import main
from kgcap.store.arrays import open_arrays
from kgcap.store.files import read_json
from kgcap.store.graphs import write_graph
from kgcap.store.model import open_weights
from kgcap.store.records import read_record, write_record
from kgcap.store.tables import read_table
from kgcap.utils.digests import file_hash

EXTRACTION = {"sample_frames", "extract_appearance", "extract_regions", "transcribe", "import_appearance"}
TARGETS = "all", "beams"


@pytest.fixture
def project(tmp_path):
    unpack(tmp_path)
    return Project(tmp_path, CONFIG).install()


@pytest.fixture(scope="module", autouse=True)
def cached_models(tmp_path_factory):
    """The folder's receipts say that its models are in the cache."""
    folder = tmp_path_factory.mktemp("downloads")
    unpack(folder)
    Project(folder, CONFIG).install().kgcap("run", "downloads")


def planned(project):
    """The report shows the release and its template, so a later one may write it again."""
    return {rule: jobs for rule, jobs in project.planned(*TARGETS).items() if rule != "report"}


def test_nothing_is_redone_then_or_after_snakemakes_notes_are_gone(project):
    before = project.stamps("results/[dr][au]*/**/*.*")
    assert planned(project) == {}
    project.kgcap("run", *TARGETS)
    assert {path: path.stat().st_mtime_ns for path in before} == before
    shutil.rmtree(project.folder / ".snakemake")
    assert project.planned(*TARGETS) == {}


def test_every_file_opens(project, capsys):
    kinds = {
        "masked": "transcripts",
        "specific_graph": "graph",
        "general_graph": "graph",
    }
    opened = 0
    for path in project.folder.glob("results/data/d/**/*.*"):
        stage = path.relative_to(project.folder).parts[3].removesuffix(".parquet")
        if path.suffix == ".h5":
            open_arrays(path, kinds.get(stage, stage)).close()
        elif path.suffix == ".parquet":
            read_table(path, kinds.get(stage, stage))
        elif path.suffix == ".json":
            read_json(path, json.loads(path.read_text())["kgcap"]["kind"])
        opened += path.is_file()
    assert opened == 33
    for run in project.folder.glob("results/runs/*/model/weights.safetensors"):
        assert open_weights(run, "weights")[0]
    assert main(["show", str(project.folder / "results/runs/textkg")]) == 0
    assert capsys.readouterr().err == ""
    assert kgcap.load_graph(next(project.folder.glob("results/data/d/general_graph/*"))).has_edge(
        "cat", "pet"
    )


@pytest.mark.parametrize("run", ["textkg", "cat"])
def test_its_models_caption_as_they_did(project, run):
    model = kgcap.load_model(project.folder / f"results/runs/{run}/model")
    clips = [clip for video in NEW_VIDEOS for clip in model.caption(DEMO / f"videos/{video}.mp4", window=3)]
    assert [clip.caption for clip in clips] == project.read("captioned.json")[run]
    assert len({clip.caption for clip in clips}) > 1


def test_its_features_give_the_same_predictions_scores_and_table(project):
    made = ["runs/cat/predictions.json", "runs/imported/predictions.json", "experiments/beams/table.md"]
    before = [(project.folder / "results" / name).read_text() for name in made]
    for name in made:
        (project.folder / "results" / name).unlink()
    scores = project.read("results/runs/cat/scores.json")
    project.kgcap("run", *TARGETS)
    after = [(project.folder / "results" / name).read_text() for name in made]
    assert after[:2] == before[:2]
    old, new = (re.findall(r"\S+ \[[\d.]+, [\d.]+\]", texts[2]) for texts in (before, after))
    assert old
    assert new == old
    assert project.read("results/runs/cat/scores.json")["cider"] == pytest.approx(scores["cider"])


def test_a_table_that_lost_triples_is_made_whole_only_on_request(project, monkeypatch):
    monkeypatch.chdir(project.folder)  # records are found from there
    (graph,) = Path().glob("results/data/d/general_graph/*.parquet")
    project.append("triples.tsv", "UsedFor\tdining table\teating\n")
    project.kgcap("run", "graphs")
    assert "dining table" in kgcap.load_graph(graph)

    # As 0.1.0 left it: without that triple, and without the correction.
    write_graph(graph, {}, {("cat", "IsA", "pet"): 1})
    record = read_record(graph)
    write_record(
        graph, replace(record, corrections=["words"], outputs=dict.fromkeys(record.outputs, file_hash(graph)))
    )
    assert "They are kept. To redo them" in project.kgcap("run", "graphs")
    assert "dining table" not in kgcap.load_graph(graph)
    project.configure(corrections={"keywords": "redo"})
    project.kgcap("run", "graphs")
    assert "dining table" in kgcap.load_graph(graph)


def test_its_unfinished_training_continues(project):
    assert "resuming at step" in project.kgcap("run", "train", "--configfile", "unfinished.yaml")


def test_without_snakemakes_notes_nothing_is_extracted_but_a_newer_video(project):
    shutil.rmtree(project.folder / ".snakemake")
    assert "have no record, here or in .snakemake/" in project.kgcap("run", "-n")
    stages = "frames/*", "appearance/*", "regions/detr*", "transcripts/*"
    before = [project.stamps(f"results/data/d/{stage}/0*") for stage in stages]
    project.kgcap("run", "features", "regions", "transcripts")
    assert [project.stamps(f"results/data/d/{stage}/0*") for stage in stages] == before
    for records in list(project.folder.glob("results/**/.records")):
        shutil.rmtree(records)
    shutil.rmtree(project.folder / ".snakemake")
    newest = max(project.stamps("results/data/d/frames/*/*").values())
    os.utime(project.folder / "videos/cat_zoom.mp4", ns=(newest + 1, newest + 1))
    assert planned(project)["sample_frames"] == 1


def test_what_was_stale_or_cut_short_then_is_redone(project):
    shutil.rmtree(project.folder / "results/runs/cat/model")  # as a failed retraining left it
    (shard,) = project.folder.glob("results/data/d/transcripts/*/001-of-002.parquet")
    assert planned(project) == {"train_model": 1, "predict": 1, "score_run": 1}
    content, status = shard.read_bytes(), shard.stat()
    shard.write_bytes(content[:-9])
    os.utime(shard, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert planned(project)["transcribe"] == 1
    project.append("videos/cat_zoom.mp4", "\0")
    assert planned(project)["sample_frames"] == 1


def test_an_edit_that_fails_after_the_upgrade_is_not_taken_for_the_old_result(project):
    project.configure(training={"learning_rate": 1e30})
    assert "Lower `training.learning_rate`" in project.kgcap("run", "results/runs/imported/model", fails=True)
    assert project.planned("results/runs/imported/model") == {"train_model": 1}
    assert (project.folder / "results/runs/imported/model/weights.safetensors").exists()


def test_deleted_frames_cost_no_features(project):
    for shard in project.folder.glob("results/data/d/frames/*/*.h5"):
        shard.unlink()
        shard.with_suffix(".json").touch()  # as if they had been sampled again for another model
    project.configure(dataset={"keep_frames": False})
    assert not EXTRACTION & planned(project).keys()
    project.configure()
    before = project.stamps("results/data/d/[ar]*/*/*.h5")
    project.kgcap("run", "features", "regions")
    assert len(project.stamps("results/data/d/frames/*/*.h5")) == 2
    assert project.stamps("results/data/d/[ar]*/*/*.h5") == before
