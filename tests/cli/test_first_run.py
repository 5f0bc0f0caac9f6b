"""From a wheel and a spreadsheet to trained models and a report."""

import json
import re
import shutil
import socket
import subprocess
import sys
import zipfile

import networkx as nx
import pytest
import yaml
from huggingface_hub import constants
from made_awkward import BAD, GOOD
from made_data import DEMO, ROOT
from made_project import Project
from safetensors.torch import load_file, save_file

import kgcap
from kgcap.cli import main
from kgcap.config.pins import PINS
from kgcap.extract.appearance import timm_model
from kgcap.store.clips import read_clips
from kgcap.workflow.planning.study import Study

SPOKEN = ["cat_pan", "cat_zoom", "coffee_zoom"]


def test_models_and_a_report_come_out_and_only_the_bad_files_are_skipped(trained):
    assert "Traceback" not in trained.said
    assert "clip will be skipped, ambiguous: 2 files" in trained.said
    assert "8 videos or clips gave no frames" in trained.said
    assert "videos or clips were skipped" in trained.said.splitlines()[-1]
    assert "kgcap caption VIDEO --model results/runs/cat/model" in trained.said
    report = trained.read("results/data/*/frames/1fps-*/skipped.json")
    assert report["videos"].keys() == {*BAD, "clip"}
    assert all(cause in report["videos"][name] for name, cause in BAD.items())
    assert list(report["clips"]) == ["coffee_then_astronaut@65.5-70"]
    assert trained.read("results/data/*/frames/1fps-*/001-of-001.json")["seconds"].keys() >= {
        *GOOD,
        "007",
        "7",
    }
    textkg, cat = (
        [entry["caption"] for entry in trained.read(f"results/runs/{run}/predictions.json")]
        for run in ("textkg", "cat")
    )
    assert cat[:2] == ["a cat is sitting", "a cup is on a table"]
    # Most speech in training is over coffee, so TextKG may go by the voice of the first clip.
    assert textkg[1] == cat[1]
    assert "a rocket stands" in (trained.folder / "results/report.html").read_text()


def test_the_memory_is_shown_and_a_score_says_what_its_model_was_given(trained, caption, videos):
    added = "The model uses added text: 2 captions from outside the dataset."  # the third is a test caption
    assert added in trained.read("results/runs/best/scores.json")["notes"]
    assert f"Of that model: {added}" in trained.read("results/runs/tuned/scores.json")["notes"]
    assert added not in trained.read("results/runs/cat/scores.json")["notes"]
    assert "a white rocket on its launch pad" in (trained.folder / "results/report.html").read_text()
    _, (clip,), _ = caption("best", videos / "rocket_music.mp4", "--explain", "--json")
    assert next(iter(clip["memory"])) == "a white rocket on its launch pad"


def test_a_run_follows_the_model_that_it_starts_from(trained, tmp_path):
    project = trained.copy(tmp_path / "copy")
    best, tuned = (trained.config["runs"][name] for name in ("best", "tuned"))
    project.configure(runs={"best": best | {"training": {"seed": 1}}})
    assert project.planned()["train_model"] == 2
    elsewhere = {"init_from": str(trained.folder / "results/runs/best/model")}
    project.configure(runs={"best": best, "tuned": tuned | {"training": elsewhere}})
    assert project.planned()["train_model"] == 1
    project.configure(runs={"tuned": tuned | {"gist": tuned["gist"] | {"heads": 4}, "use": {}}})
    assert "trained with gist.heads 2, memory. Give" in project.snakemake(fails=True)


def test_a_caption_keeps_its_markup_and_line_break(trained):
    (clip,) = [
        c for c in read_clips(next(trained.folder.glob("results/data/*/clips.parquet"))) if c.id == "7"
    ]
    assert clip.captions == ("<b>a cat</b> & a\nsecond line </script>",)


def test_plain_snakemake_redoes_just_what_is_missing(trained, tmp_path):
    project = trained.copy(tmp_path / "copy")
    (project.folder / "results/report.html").unlink()
    assert project.planned() == {"report": 1, "main": 1}


def test_a_mistyped_target_is_named(trained):
    assert "error: trian is no target" in trained.kgcap("run", "trian", fails=True)


def test_the_wheel_keeps_its_srun_executable(site):
    with zipfile.ZipFile(next(site.glob("*.whl"))) as wheel:
        assert (wheel.getinfo("kgcap/home_files/workflow/bin/srun").external_attr >> 16) & 0o111 == 0o111


def test_the_demo_comes_with_the_wheel_and_can_be_edited(site, tmp_path):
    project = Project(tmp_path, {}, site)
    project.kgcap("init", ".")
    assert all(path.stat().st_mode & 0o200 for path in tmp_path.rglob("*"))
    plan = project.kgcap("run", "-n", "--", "textkg_table2")
    assert re.search(r"^train_model +1 .* not made yet$", plan, re.MULTILINE) and len(plan.splitlines()) < 24
    assert "Before the workflow can run" not in plan


def test_the_manual_draws_the_demos_rule_graph(site, tmp_path):
    project = Project(tmp_path, {}, site)
    project.kgcap("init", ".")
    drawn = project.kgcap("run", "--rulegraph", "mermaid-js")
    names = dict(re.findall(r"(id\d+)\[(\w+)\]", drawn))
    graph = nx.DiGraph((names[a], names[b]) for a, b in re.findall(r"(id\d+) --> (id\d+)", drawn))
    graph.remove_node("all")
    manual = re.findall(r"^  (\w+) --> (.+)$", (ROOT / "docs/reference.md").read_text(), re.MULTILINE)
    assert {(a, b) for a, later in manual for b in later.split(" & ")} == set(
        nx.transitive_reduction(graph).edges
    )


@pytest.mark.parametrize("arguments", [["--help"], ["score", "p.json", "r.csv", "--no-meteor"]])
def test_light_commands_load_no_torch(site, tmp_path, arguments):
    (tmp_path / "p.json").write_text('{"a": "a cat", "b": "a dog"}')
    (tmp_path / "r.csv").write_text("video,caption\na,a cat\nb,a cow\n")
    command = [sys.executable, "-X", "importtime", "-m", "kgcap", *arguments]
    environment = Project(tmp_path, {}, site).environment
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
    imported = {line.split()[-1].partition(".")[0] for line in done.stderr.splitlines()}
    assert "kgcap" in imported
    assert not {"torch", "transformers", "snakemake"} & imported


def init(tmp_path, table, *options):
    (tmp_path / "c.csv").write_text(table)
    arguments = ["--videos", str(DEMO / "videos"), "--captions", str(tmp_path / "c.csv"), *options]
    return main(["init", str(tmp_path / "work"), *arguments])


def test_a_table_without_splits_is_split_by_video_with_the_seed(tmp_path, monkeypatch):
    rows = [f"{path.name},{at},{at + 1},a thing" for path in DEMO.glob("videos/*") for at in (0, 1)]
    splits = []
    for seed in "0", "1":
        (folder := tmp_path / seed).mkdir()
        assert init(folder, "\n".join(["video,start,end,caption", *rows]), "--seed", seed) == 0
        monkeypatch.chdir(folder / "work")
        assert main(["run", "--cores", "1", "clips"]) == 0
        splits.append(
            {(clip.video, clip.split) for clip in read_clips(next(folder.glob("**/clips.parquet")))}
        )
        assert sorted(split for _, split in splits[-1]) == ["test"] * 2 + ["train"] * 11 + ["val"] * 2
    assert splits[0] != splits[1]


@pytest.mark.parametrize(
    ("names", "caption", "best"),
    [
        (SPOKEN, "a thing", "t5"),
        (SPOKEN, "кошка", "gist"),
        (["cat_silent", "rocket_music", "cat_pan"], "a thing", "gist"),
    ],
)
def test_the_best_run_is_a_language_model_where_the_videos_are_narrated(tmp_path, names, caption, best):
    assert init(tmp_path, "\n".join(["video,caption", *(f"{name},{caption}" for name in names)])) == 0
    study = Study(yaml.safe_load((tmp_path / "work/config.yaml").read_text()), ROOT / "resources", "")
    assert (study.preset, study.runs["best"].settings.captioner.backend) == ("best", best)
    assert ("transcripts" in study.runs["best"].steps) == (best == "t5")
    assert "knowledge" in study.runs["textkg"].steps


def test_without_test_clips_val_is_scored(tmp_path, capsys):
    assert init(tmp_path, "video,caption,split\ncat_pan,a,train\ncat_zoom,b,val\n") == 0
    assert "the scores will be of val" in capsys.readouterr().out
    assert yaml.safe_load((tmp_path / "work/config.yaml").read_text())["decoding"] == {"split": "val"}
    assert init(tmp_path, "") == 1
    assert "config.yaml exists" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("video,caption,split\ncat_pan,a,val\ncat_zoom,b,test\n", "no train clips"),
        ("video,caption,split\ncat_pan,a,train\ncat_zoom,b,val\ngone,c,test\n", "needs the test split"),
        ("video,caption\ncat_pan,a\ncat_zoom,b\n", "Give at least 3"),
        ("video,caption\nx,a\ny,b\nz,c\n", "3 of 3 annotated videos are not found"),
        ("file,text\ncat_pan,a\n", "Give it a header"),
        (f"video,caption\ncat_pan,{'a ' * 20_000}\n", "the limit is 20,000"),
    ],
    ids=["no train", "empty test", "too few", "other videos", "no header", "long caption"],
)
def test_init_refuses_what_could_not_run_and_writes_nothing(tmp_path, capsys, table, message):
    assert init(tmp_path, table) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "work").exists()


def test_a_run_outside_a_working_folder_says_where_to_go(site, tmp_path):
    said = Project(tmp_path, {}, site).kgcap("run", fails=True)
    assert "config.yaml does not exist. Go to the folder that `kgcap init` made" in said
    assert "Traceback" not in said


@pytest.fixture
def no_network(monkeypatch):
    """The hub's address is a port of our own, at which nothing listens."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield


def test_each_model_of_a_process_loads_its_own_revision(models, tmp_path, monkeypatch):
    name, (published,) = "timm/resnet18.a1_in1k", timm_model.fetch("resnet18.a1_in1k")
    repository, weights = tmp_path / "cache/models--timm--resnet18.a1_in1k", load_file(published)
    pinned, other = PINS[name].commit, "a" * 40
    for commit, scale in (pinned, 1), (other, 2):
        (repository / "snapshots" / commit).mkdir(parents=True)
        changed = {"layer4.1.bn2.weight": scale * weights["layer4.1.bn2.weight"]}
        save_file(weights | changed, repository / "snapshots" / commit / published.name)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(other)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(repository.parent))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    folders = []
    for revisions in {"revisions": {name: pinned}}, {"revisions": {name: other}}, {}:
        folders.append(folder := shutil.copytree(models["cat"], tmp_path / str(len(folders))))
        description = json.loads((folder / "model.json").read_text())
        description.pop("revisions", None)
        (folder / "model.json").write_text(json.dumps(description | revisions))
    loaded, video = [kgcap.load_model(folder) for folder in folders], DEMO / "videos/cat_silent.mp4"
    first, second, unrecorded = (model.caption(video)[0].concepts for model in loaded)
    assert first != second == unrecorded  # the first release read the main branch
    probed = kgcap.load_cat(folders[1]).caption(video).concepts
    assert {concept.word: concept.probability for concept in probed} == pytest.approx(second)


def test_with_no_network_a_cached_model_captions(trained, videos, no_network):
    said = trained.kgcap("caption", videos / "surround.mp4", "--model", "results/runs/textkg")
    assert "\ta cat is sitting\n" in said  # on a slow machine, a progress bar follows
    assert "Retry" not in said


def test_with_no_network_and_no_cache_the_download_is_named(
    trained, videos, no_network, tmp_path, monkeypatch
):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    project = Project(tmp_path, {}, trained.package)
    project.kgcap("init", ".")
    for said in (
        project.kgcap("run", "--cores", "1", "concepts", fails=True),
        trained.kgcap("caption", videos, "--model", "results/runs/cat", "--explain", fails=True),
    ):
        (error,) = [line for line in said.splitlines() if "error" in line.lower() and "model" in line]
        assert re.search(r"127\.0\.0\.1:\d+ cannot be reached", error)
        assert "Traceback" not in said
        assert "Exception" not in said


def test_a_cache_that_cannot_be_written_names_its_variable(site, tmp_path, monkeypatch):
    (tmp_path / "home").touch()  # permissions would not stop root
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home/.cache"))
    project = Project(tmp_path, {}, site)
    project.kgcap("init", ".")
    said = project.kgcap("run", "-n", fails=True)
    assert "Set XDG_CACHE_HOME" in said
    assert "Traceback" not in said
