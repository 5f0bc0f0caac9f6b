"""TextKG's tables through the real workflow, and a dry run of every target."""

import re
import subprocess
import sys

import h5py
import numpy as np
import pytest
import yaml
from made_data import DEMO, ROOT
from made_glove import write_glove
from made_imports import write_hdf5_features, write_hdf5_regions
from made_project import Project

import kgcap
from kgcap.store.graphs import read_graph
from kgcap.store.transcripts import read_transcripts
from kgcap.workflow.planning.study import Study

SPLITS = dict(zip("abcdefg", ["train"] * 3 + ["val"] * 2 + ["test"] * 2, strict=True))
CONFIG = {
    "dataset": {"name": "d", "format": "table", "annotations": "c.csv", "shards": 1},
    "datasets": {"youcook2": {}},
    "appearance": {"backend": "hdf5", "source": "features.h5"},
    "regions": {"backend": "files", "source": "regions.h5"},
    "speech": {"backend": "files", "source": "speech.csv"},
    "general_graph": {"source": str(DEMO / "conceptnet.tsv")},
    "words": {"backend": "glove", "weights": "glove.zip"},
    "use": {"selection": False},
    "textkg": {"width": 32, "heads": 2, "feed_forward": 32},
    "training": {"epochs": 10, "learning_rate": 0.01},
    "seeds": 2,
    "experiments": {"textkg_table7": {"only": ["no-graph", "unselected"]}},
}
RUN = ["train_model", "predict", "score_run"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished"), CONFIG).install()
    write_hdf5_features(project.folder / "features.h5", SPLITS)
    write_hdf5_regions(project.folder / "regions.h5", SPLITS)
    write_glove(project.folder / "glove.zip")
    project.append("c.csv", "video,caption,split\n")
    project.append("speech.csv", "video,start,end,text\n")
    for index, (video, split) in enumerate(SPLITS.items()):
        project.append(
            "c.csv", f"{video},{['a cat sits in a cup', 'the man is on coffee'][index % 2]},{split}\n"
        )
        project.append("speech.csv", f"{video},0,3,The black cat has green eyes.\n")
    project.snakemake("textkg_table7", "report", "--max-threads", "1")
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "copy")


def test_table_7_is_made_from_its_runs(finished):
    result = finished.read("results/experiments/textkg_table7/result.json")
    assert result["headline"].startswith("Not the paper's setting: other data, other extractors")
    rows = {row["row"]: row for row in result["records"]["table"] if row["metric"] == "cider"}
    assert (len(rows), rows["full"]["ours"], rows["full"]["published"]) == (11, None, 75.9)
    for row in rows["no-graph"], rows["unselected"]:
        assert row["difference"] is None  # of other data
        folders = [f"results/runs/{name}" for name in row["runs"].split()]
        scores = [finished.read(f"{folder}/scores.json")["paragraph"] for folder in folders]
        assert row["ours"] == pytest.approx((scores[0]["cider"] + scores[1]["cider"]) / 2)
        assert row["signature"] == scores[0]["signature"]
        made = [finished.read(f"{folder}/run.json") for folder in folders]
        assert [(own["seed"], "torch" in own["versions"]) for own in made] == [(0, True), (1, True)]
    assert {(test["row"], test["against"]) for test in result["records"]["tests"]} == {
        ("unselected", "no-graph")
    }
    assert len(list(finished.folder.glob("results/runs/*"))) == 4

    page = (finished.folder / "results/report.html").read_text()
    assert all(text in page for text in ("Table 7", "retrieve_knowledge", "black cat has green eyes"))
    assert "no record" not in page
    ranked = re.findall(
        r'#gallery">(.*?)</a>\s*<small class="under settings">(.*?)</small>', re.sub("</?span>", "", page)
    )
    assert dict(ranked)["textkg_table7: no-graph"] == (
        "textkg · use.general_graph false · use.specific_graph false · 2 seeds"
    )
    assert len(ranked) == 2 and "<summary>textkg_table7 on d</summary>" in page


def test_the_loader_gives_back_what_was_imported(finished):
    videos = kgcap.load_videos(finished.folder / "results/runs/textkg")  # configured, but never run
    video = videos["f"]
    assert list(videos) == list(SPLITS) and "z" not in videos
    with (
        h5py.File(finished.folder / "features.h5") as features,
        h5py.File(finished.folder / "regions.h5") as file,
    ):
        times, values = video.features["appearance"]
        assert np.isnan(times).all() and values == pytest.approx(features["f"][:], abs=1e-3)
        rows = video.regions.to_pylist()
        assert len(rows) == len(video.region_features) == 36
        for row, vector in zip(rows, video.region_features, strict=True):
            at = round(2 * row["time"]), ["cat", "dog", "frying pan"].index(row["label"])
            assert (row["score"], row["left"]) == (pytest.approx(file["f/scores"][at], abs=1e-3), 0)
            assert vector == pytest.approx(file["f/features"][at], abs=1e-3)
    assert video.speech.to_pylist() == [{"start": 0, "end": 3, "text": "The black cat has green eyes."}]
    assert video.clips["split"].to_pylist() == ["test"]
    triples = video.triples.to_pylist()
    assert {(own["label"], own["graph"], own["cosine"]) for own in triples} >= {("cat", "general", None)}
    loaded = [kgcap.load_videos(run)["f"] for run in finished.folder.glob("results/runs/*")]
    assert sorted(own.triples is None for own in loaded) == [False, False, True, True]
    for folder, told in {
        "results": "is not a run's folder",
        "results/runs/mine": "one of these: textkg",
    }.items():
        with pytest.raises(kgcap.KgcapError, match=told):
            kgcap.load_videos(finished.folder / folder)


def test_the_report_follows_a_users_own_experiment_and_starts_no_other_run(project):
    rows = {"rows": {"beam": {"decoding": {"beam": 2}}}}
    project.configure(
        experiments={"mine": rows}, report={"by_default": True}, runs={"other": {"training": {"epochs": 1}}}
    )
    assert project.planned("mine") == {"predict": 2, "score_run": 2, "report": 1}


def test_the_report_keeps_a_finished_table_and_starts_none(project):
    assert "Nothing to be done" in project.snakemake("report")
    project.configure(training={"epochs": 11})
    assert project.planned("report") == dict.fromkeys(RUN, 1)  # the file's own run


def test_another_seed_trains_only_itself(project):
    project.config = CONFIG | {"seeds": 3}
    project.configure()
    assert project.planned("textkg_table7") == dict.fromkeys(RUN, 2)


def test_a_new_experiment_is_a_file_and_shares_what_exists(project):
    rows = {"greedy": {}, "beam": {"decoding": {"beam": 2}}}
    project.append("resources/experiments/beams.yaml", yaml.dump({"rows": rows}))
    assert project.planned("beams", "textkg_table1") == {"predict": 2, "score_run": 2}


def test_a_row_of_predictions_trains_nothing_and_follows_its_file(project):
    rows = {"given": {"predictions": "theirs.json"}, "ours": {}}
    project.configure(experiments={"mine": {"rows": rows}})
    assert "theirs.json is not a file" in project.snakemake("mine", "-n", fails=True)
    project.append("theirs.json", '{"f": "the man is on coffee", "g": "a cat sits in a cup"}')
    project.snakemake("mine")
    result = project.read("results/experiments/mine/result.json")
    assert (result["headline"], result["tables"][0]["groups"][0][0][3]) == ("", "100.0 [100.0, 100.0]")
    assert {(test["row"], test["against"]) for test in result["records"]["tests"]} == {("ours", "given")}
    assert len(list(project.folder.glob("results/runs/*"))) == 4
    assert "Nothing to be done" in project.snakemake("mine", "-n")
    (project.folder / "theirs.json").write_text('{"f": "the man", "g": "a cat"}')
    assert "rule mine:" in project.snakemake("mine", "-n")


def test_folds_test_every_video_once_and_share_the_extraction(project):
    rows = {"oracle": {"retrieval": {"control": "oracle"}}}
    project.configure(experiments={"mine": {"folds": 2, "seeds": 1, "rows": rows}})
    each = ["divide_clips", "export_general_graph", "retrieve_knowledge", "embed_words", *RUN]
    assert project.planned("mine") == dict.fromkeys(each, 2)
    project.snakemake("mine", "report", "--max-threads", "1")
    result = project.read("results/experiments/mine/result.json")
    (row,) = [row for row in result["records"]["table"] if row["metric"] == "rouge_l"]
    runs = [f"results/runs/{name}" for name in row["runs"].split()]
    tested = [[own["image_id"] for own in project.read(f"{run}/predictions.json")] for run in runs]
    assert sorted(tested[0] + tested[1]) == list(SPLITS)
    scores = [project.read(f"{run}/scores.json")["rouge_l"] for run in runs]
    assert row["ours"] == pytest.approx(np.average(scores, weights=[len(own) for own in tested]))
    notes = " ".join(result["tables"][0]["notes"])
    assert "2 folds of the dataset d" in notes and "This is a control" in notes
    videos = kgcap.load_videos(project.folder / runs[0])
    assert [name for name in videos if videos[name].clips["split"].to_pylist() == ["test"]] == tested[0]
    with pytest.raises(kgcap.KgcapError, match="an experiment's control"):
        kgcap.load_model(project.folder / runs[0])
    ceiling = [sys.executable, ROOT / "benchmarks/ceiling.py", "config.yaml", "mine"]
    said = subprocess.run(ceiling, cwd=project.folder, capture_output=True, text=True, check=True).stdout
    row, _, _, _, retrieved_alone, *_ = said.splitlines()[1].split()
    assert row == "oracle" and float(retrieved_alone.strip("%")) > 0


def test_masked_speech_leaves_no_phrase_for_the_graph(project):
    project.configure(masking={"share": 1})
    project.snakemake("graphs")
    assert not read_transcripts(project.folder.glob("results/data/d/masked/*/*.parquet"))
    graphs = project.folder.glob("results/data/d/specific_graph/*.parquet")
    assert sorted(len(read_graph(path)) for path in graphs) == [0, 2]


def test_every_target_dry_runs_under_the_paper_preset_without_any_data(tmp_path):
    config = yaml.safe_load((ROOT / "resources/configs/paper.yaml").read_text())
    project = Project(tmp_path, config).install()
    planned = project.planned("paper", "report")
    assert planned.keys() >= set(Study(config, ROOT / "resources", "").published)
    assert (planned["make_clips"], planned["train_model"], planned["mask_speech"]) == (5, 123, 4 * 16)
    refusal = project.snakemake("cat_table5", fails=True)
    assert set(re.findall(r"- (\w+): ", refusal)) == {"msvd"}
    assert "Traceback" not in refusal
