"""The profile and Snakemake's own Slurm plugin, against commands that stand in for Slurm's."""

import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
import yaml
from made_cluster import (
    CONFIG,
    LOCAL,
    QUICK,
    WATCH_THE_NETWORK,
    assert_continued,
    assert_resumed_where_saved,
    assert_two_processes_scored_as_one,
    set_site,
    train_small_cat,
)
from made_data import ROOT
from made_project import Project, assert_same_results
from marks import long
from mock_slurm import MockSlurm

PROFILE = ("--cores", "1", "--profile", "slurm")  # as `--cores all` is on the smallest of login nodes
ON_A_GPU = {
    *("extract_appearance", "extract_motion", "extract_regions", "detect_regions", "transcribe"),
    *("build_specific_graph", "retrieve_knowledge", "predict_concepts", "train_model", "predict"),
}
ANOTHER_CAPTIONER = """
from kgcap.config import backend, sections, spec

class Sound(sections.Chosen):
    backend: str = "plain"

NEW_STAGES["sound"] = spec.NewInput(Sound, {"plain": backend.Backend("kgcap.utils.digests")})
NEW_INPUTS.append("sound")
SPECS["other"], CAPTIONERS["other"] = Spec(sections.Section, lambda run: ["sound"]), CAPTIONERS["cat"]
"""


def planned(project, *arguments):
    """Each job's rule, threads and resources."""
    said = project.snakemake("--dry-run", *arguments)
    for rule, block in re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", said, re.MULTILINE):
        threads = re.search(r"^    threads: (\d+)", block, re.MULTILINE)
        resources = re.findall(r"(\w+)=([^,\n]+)", block.partition("    resources: ")[2])
        if "    output: " in block:
            yield {"rule": rule, "threads": int(threads[1]) if threads else 1, **yaml_values(resources)}


def yaml_values(pairs):
    return {name: int(value) if value.isdigit() else value for name, value in pairs}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return train_small_cat(tmp_path_factory.mktemp("finished"))


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "copy")


def test_every_job_of_the_papers_says_what_it_needs(tmp_path):
    config = yaml.safe_load((ROOT / "resources/configs/paper.yaml").read_text()) | {"seeds": 1}
    for entry in config["datasets"].values():
        entry["dataset"]["shards"] = 1
    project = Project(tmp_path, config).install()
    MockSlurm(project)
    set_site(project, slurm_partition="all", gpu_partition="gpu")
    jobs = list(planned(project, *PROFILE, "paper"))
    assert {job["rule"] for job in jobs} > LOCAL | {"detect_regions", "extract_motion", "textkg_table2"}
    for job in jobs:
        probes = job["rule"] in ("cat_figure6", "cat_figure7", "cat_figure9")
        by_weight = job["rule"] == "retrieve_knowledge" and "gpu" not in job
        assert job.get("gpu") == (1 if (job["rule"] in ON_A_GPU or probes) and not by_weight else None), job
        assert job["slurm_partition"] == ("gpu" if "gpu" in job else "all")
        assert job["mem_mb"] >= 2000 and job["runtime"] >= 15
        assert job["threads"] > 1 or not job["models"]


def test_extraction_in_int8_asks_for_no_gpu(tmp_path):
    dataset = {"name": "d", "format": "table", "annotations": "c.csv", "videos": "videos", "shards": 1}
    project = Project(tmp_path, {"dataset": dataset, "regions": {"precision": "int8"}}).install()
    MockSlurm(project)
    set_site(project, slurm_partition="all", gpu_partition="gpu")
    partitions = {job["rule"]: job["slurm_partition"] for job in planned(project, *PROFILE)}
    assert (partitions["extract_regions"], partitions["extract_appearance"]) == ("all", "gpu")


def test_local_threads_stay_as_released_and_a_new_captioner_and_its_input_are_sized(tmp_path):
    dataset = {"name": "d", "format": "table", "annotations": "c.csv", "videos": "videos", "shards": 1}
    runs = {name: {"captioner": {"backend": name}} for name in ("textkg", "cat", "other")}
    project = Project(tmp_path, {"dataset": dataset, "runs": runs}).install()
    project.append("src/kgcap/config/captioners.py", ANOTHER_CAPTIONER)
    jobs = list(planned(project, "--cores", "16"))
    networks = (
        "extract_appearance extract_regions extract_sound transcribe retrieve_knowledge embed_words predict"
    )
    threaded = {job["rule"]: job["threads"] for job in jobs if job["threads"] > 1}
    assert threaded == {"train_model": 8, **dict.fromkeys(networks.split(), 4)}
    assert [job["mem_mb"] for job in jobs if job["rule"] == "train_model"] == [20_000] * 3


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        (1, {"gpus": 2, "gres": None, "nodes": 1}),
        (2, {"gpus": None, "gres": "gpu:2", "nodes": 2, "ntasks": 2}),
    ],
)
def test_what_a_training_on_gpus_submits(project, nodes, expected):
    slurm = MockSlurm(project, runs_jobs=False)
    set_site(
        project,
        slurm_account="2024-10",
        gpu_partition="gpu",
        training_gpus=2,
        training_nodes=nodes,
        most_minutes=9999,
    )
    shutil.rmtree(project.folder / "results/runs")
    project.snakemake(*PROFILE, *QUICK, "--retries", "1", fails=True)
    first, second = slurm.jobs()
    assert [path.name for path in project.folder.glob(".snakemake/slurm_runs/*")] == [first["job_name"]]
    expected |= {
        "rule": "train_model",
        "account": "2024-10",
        "partition": "gpu",
        "cpus_per_task": 16,
        "requeue": True,
    }
    assert first.items() >= expected.items() <= second.items()
    assert (second["minutes"], second["mem"]) == (2 * first["minutes"], 2 * first["mem"])


def test_a_new_report_of_skipped_videos_hides_no_change_to_the_training(project):
    project.append("workflow/scripts/report_skipped.py", "CHANGED = 1")
    assert "train_model" not in project.planned()
    project.configure(training={"seed": 1})
    assert project.planned().keys() >= {"report_skipped", "train_model", "predict", "score_run"}


def test_a_job_that_asked_for_a_gpu_does_not_run_without(project, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    said = project.snakemake("--forcerun", "predict", "--set-resources", "predict:gpu=1", fails=True)
    assert "asked for a GPU" in said


@pytest.mark.skipif(bool(shutil.which("sbatch")), reason="needs a machine without Slurm")
def test_without_slurm_the_run_stops_at_once(project):
    assert "There is no `sbatch` here" in project.snakemake(*PROFILE, "--forceall", fails=True)


@long
def test_a_training_on_two_nodes_meets_its_time_limit_and_ends_as_a_local_run(project, finished):
    slurm = MockSlurm(project)
    set_site(project, slurm_account="lab", training_nodes=2)
    shutil.rmtree(project.folder / "results/runs")
    shutil.rmtree(project.folder / "results/logs")
    with ThreadPoolExecutor() as pool:
        run = pool.submit(project.snakemake, *PROFILE, *QUICK, "--max-threads", "1", "train")
        try:
            while not any(project.folder.glob("results/resume/cat/*.pt")) and not run.done():
                time.sleep(0.02)
            project.configure(training=CONFIG["training"] | {"epochs": 3})  # which the run must not see
            slurm.warn(slurm.jobs()[-1])
            run.result()
        finally:
            slurm.end_all()
    project.configure(training=CONFIG["training"])
    assert [job["rule"] for job in slurm.jobs()] == ["train_model"] * 2
    project.snakemake("--cores", "1")
    assert_continued(project)
    (stopped,) = project.folder.glob(".snakemake/slurm_logs/rule_train_model/*/*.log")
    assert_resumed_where_saved(project, stopped)
    assert_two_processes_scored_as_one(project, finished)
    assert project.planned() == {}


@long
def test_a_training_that_is_warned_as_it_ends_is_not_lost(project, finished):
    slurm, log = MockSlurm(project), project.folder / "results/logs/runs/cat/train.log"
    shutil.rmtree(project.folder / "results/runs")
    log.unlink()
    with ThreadPoolExecutor() as pool:
        run = pool.submit(project.snakemake, *PROFILE, *QUICK, "--max-threads", "1", "train")
        try:
            while not (log.exists() and "epoch 40 of" in log.read_text()) and not run.done():
                time.sleep(0.002)
            slurm.warn(slurm.jobs()[-1])
            run.result()
        finally:
            slurm.end_all()
    assert len(slurm.jobs()) == 2 and "resuming at step 80" in log.read_text()
    weights = "results/runs/cat/model/weights.safetensors"
    assert (project.folder / weights).read_bytes() == (finished.folder / weights).read_bytes()


def test_a_job_refuses_code_that_changed_while_it_waited(project):
    slurm, sbatch = MockSlurm(project), project.folder / "bin/sbatch"
    edit = "echo 'CHANGED = 1' >> workflow/scripts/score_run.py"
    sbatch.write_text(sbatch.read_text().replace("\n", f"\n{edit}\n", 1))
    try:
        project.snakemake(*PROFILE, *QUICK, "--forcerun", "score_run", "--retries", "0", fails=True)
    finally:
        slurm.end_all()
    assert (
        "code changed after the run began" in (project.folder / "results/logs/runs/cat/score.log").read_text()
    )


def test_the_login_node_fetches_a_model_and_again_if_it_leaves_its_cache(project, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    project.configure(concepts={"model": "google-bert/bert-base-uncased"}, runs={date(2026, 1, 31): {}})
    project.append("src/sitecustomize.py", WATCH_THE_NETWORK)
    slurm = MockSlurm(project)
    try:
        project.snakemake(*PROFILE, *QUICK, "--retries", "0", "concepts")
    finally:
        slurm.end_all()
    assert [job["rule"] for job in slurm.jobs()] == ["label_concepts"]
    assert (project.folder / "network.txt").read_text() == ""
    shutil.rmtree(tmp_path / "cache")
    assert project.planned("concepts") == {"fetch_model": 1}
    project.snakemake("concepts")
    assert project.planned("concepts") == {}


@long
def test_the_demo_needs_no_network_and_ends_as_a_local_run(tmp_path):
    demo = yaml.safe_load((ROOT / "config.yaml").read_text())
    local = Project(tmp_path / "local", demo)
    shutil.copytree(ROOT / "resources/demo", local.folder / "resources/demo")
    cluster = local.install().copy(tmp_path / "cluster")
    local.snakemake("--max-threads", "1")
    cluster.append("src/sitecustomize.py", WATCH_THE_NETWORK)
    slurm = MockSlurm(cluster)
    try:
        cluster.snakemake(*PROFILE, *QUICK, "--max-threads", "1", "--jobs", "2", "--retries", "0")
    finally:
        slurm.end_all()
    assert (cluster.folder / "network.txt").read_text() == ""
    assert not {job["rule"] for job in slurm.jobs()} & {*LOCAL, "report"}
    assert_same_results(cluster, local)
    for path in cluster.folder.glob("results/logs/**/*.json"):
        usage = cluster.read(str(path.relative_to(cluster.folder)))
        for job in (job for job in slurm.jobs() if job["rule"] == usage["rule"]):
            assert usage["peak_bytes"] / 1e6 < job["mem"] - 1000, path
