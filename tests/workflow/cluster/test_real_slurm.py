"""The profile on a real Slurm. `make test-slurm` runs these, and nothing else starts a daemon."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from made_cluster import (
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
from real_slurm import VARIABLES, RealSlurm, wait_for

pytestmark = pytest.mark.skipif(
    not os.environ.get("KGCAP_REAL_SLURM"), reason="run `make test-slurm`: it starts Slurm's daemons"
)

COMMAND = ("--cores", "all", "--profile", "slurm")
TRAINING = (*COMMAND, *QUICK, "--retries", "1", "--max-threads", "1", "train")
# Or a training might be over before it is stopped. Slurm looks at time limits only twice a minute.
DAWDLE = """
import os, re, sys, time
def dawdle(event, arguments):
    if event == "os.rename" and re.search("resume/.*cat/", str(arguments[1])) and os.path.exists("dawdle"):
        time.sleep(2)
sys.addaudithook(dawdle)
"""
TELL_OF_GPUS = """
import os, sys
if sys.orig_argv[-1].endswith("train_model.py"):
    print(os.environ["CUDA_VISIBLE_DEVICES"], file=open("gpus.txt", "a"), flush=True)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # or a machine's real GPUs would show
"""


@pytest.fixture
def slurm(request, tmp_path_factory, monkeypatch):
    with RealSlurm(tmp_path_factory.mktemp("slurm")).running(getattr(request, "param", 1)) as slurm:
        for name in [name for name in os.environ if name.startswith(VARIABLES)]:
            monkeypatch.delenv(name)
        for name, value in (slurm.environment | {"GLOO_SOCKET_IFNAME": "lo"}).items():
            monkeypatch.setenv(name, value)
        yield slurm


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return train_small_cat(tmp_path_factory.mktemp("finished"))


@pytest.fixture
def project(slurm, finished, tmp_path):
    """All but its training is done."""
    project = finished.copy(tmp_path / "copy")
    for name in "runs", "logs":
        shutil.rmtree(project.folder / "results" / name)
    return project


@contextmanager
def submitting(project, *arguments, minutes=4, fails=False):
    """Snakemake runs meanwhile, and is then waited for."""
    log = project.folder / "snakemake.log"
    with log.open("w") as file:
        run = subprocess.Popen(
            [sys.executable, "-m", "snakemake", *arguments],
            cwd=project.folder,
            env=project.environment,
            stdout=file,
            stderr=file,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # ignored after a shell's &
        )
    try:
        yield run
        assert (run.wait(60 * minutes) != 0) == fails
    finally:
        run.kill()
        run.wait()
        print(log.read_text())


def await_a_save(project, run, name, minutes=3):
    def saved():
        assert run.poll() is None, "The run ended first."
        return any(project.folder.glob(f"results/resume/**/{name}/**/*.pt"))

    wait_for(saved, 60 * minutes, "the training to save")


@contextmanager
def mid_training(project, slurm, fails=False):
    """Gives Snakemake's process and the job's id. The training dawdles until the job is stopped."""
    project.append("src/sitecustomize.py", DAWDLE)
    project.append("dawdle", "")
    with submitting(project, *TRAINING, fails=fails) as run:
        await_a_save(project, run, "cat")
        (job,) = slurm.jobs()
        yield run, job["id"]
        wait_for(lambda: slurm.jobs()[0]["state"] != "RUNNING", 90, "the job to stop")
        (project.folder / "dawdle").unlink()


def assert_as_if_unbroken(project, finished):
    assert_continued(project)
    project.snakemake("--cores", "1")
    assert_same_results(project, finished)


def states(slurm, rule=""):
    return [job["state"] for job in slurm.jobs(rule)]


def test_the_demo_outlives_a_cancelled_job_and_ends_as_a_local_run(slurm, tmp_path):
    Project(tmp_path, {}, ROOT / "src").kgcap("init", "local")
    local = Project(tmp_path / "local", {}, tmp_path)
    (tmp_path / "sitecustomize.py").write_text(WATCH_THE_NETWORK + DAWDLE)
    cluster = local.copy(tmp_path / "cluster")
    local.snakemake()
    cluster.append("dawdle", "")
    with submitting(cluster, *COMMAND, minutes=20) as run:
        await_a_save(cluster, run, "demo-cat", minutes=30)
        (training,) = (job for job in slurm.jobs("train_model") if job["state"] == "RUNNING")
        slurm.call("scancel", training["id"])
        (cluster.folder / "dawdle").unlink()
    assert sorted(states(slurm, "train_model")) == ["CANCELLED", "COMPLETED", "COMPLETED"]
    assert states(slurm).count("COMPLETED") == len(slurm.jobs()) - 1
    assert_continued(cluster, "demo-cat")
    assert_same_results(cluster, local)
    assert (cluster.folder / "results/report.html").exists()
    assert not {job["rule"] for job in slurm.jobs()} & {*LOCAL, "report"}
    assert (cluster.folder / "network.txt").read_text() == ""
    assert cluster.planned() == {}


def test_a_training_saves_before_its_time_limit(slurm, project, finished):
    with mid_training(project, slurm) as (_, job):
        slurm.call("scontrol", "update", f"JobId={job}", "TimeLimit=2")
    assert states(slurm) == ["FAILED", "COMPLETED"]
    (stopped,) = project.folder.glob(f".snakemake/slurm_logs/rule_train_model/*/{job}.log")
    assert_resumed_where_saved(project, stopped)
    assert_as_if_unbroken(project, finished)


@pytest.mark.parametrize(
    ("partition", "expected"), [("cpu", ["COMPLETED"]), ("spare", ["PREEMPTED", "COMPLETED"])]
)
def test_a_training_outlives_a_pre_emption_that_requeues_or_cancels_it(
    slurm, project, finished, partition, expected
):
    set_site(project, slurm_partition=partition)
    with mid_training(project, slurm):
        slurm.call("sbatch", "--partition=urgent", "--exclusive", "--wrap=true")
    assert states(slurm, "train_model") == expected
    assert_as_if_unbroken(project, finished)


def test_ctrl_c_cancels_the_job_and_the_same_command_continues(slurm, project, finished):
    with mid_training(project, slurm, fails=True) as (run, _):
        run.send_signal(signal.SIGINT)
    with submitting(project, *TRAINING):
        pass
    assert states(slurm) == ["CANCELLED", "COMPLETED"]
    assert_as_if_unbroken(project, finished)


@pytest.mark.parametrize("slurm", [2], indirect=True)
def test_a_training_on_two_nodes_meets_its_time_limit_and_scores_as_on_one(slurm, project, finished):
    set_site(project, training_nodes=2)
    with mid_training(project, slurm) as (_, job):
        slurm.call("scontrol", "update", f"JobId={job}", "TimeLimit=2")
    assert [(job["state"], job["nodes"]) for job in slurm.jobs()] == [("FAILED", "2"), ("COMPLETED", "2")]
    assert_continued(project)
    project.snakemake("--cores", "1")
    assert_two_processes_scored_as_one(project, finished)


def test_a_login_node_of_one_core_does_not_cap_a_job(slurm, project):
    with submitting(project, *COMMAND, *QUICK, "--cores", "1", "train"):
        pass
    assert [job["cpus"] for job in slurm.jobs()] == ["2"]
    assert project.read("results/logs/runs/cat/train.json")["kgcap"]["settings"]["threads"] == 2


@pytest.mark.parametrize("slurm", [2], indirect=True)
def test_snakemake_may_be_a_job_itself(slurm, project, finished):
    command = shlex.join([sys.executable, "-m", "snakemake", *TRAINING])
    options = ["--wait", "--time=5", "--mem=2000", "--cpus-per-task=2", f"--wrap={command}"]
    subprocess.run(["sbatch", *options], cwd=project.folder, env=project.environment, check=True, timeout=400)
    assert states(slurm, "train_model") == ["COMPLETED"]
    project.snakemake("--cores", "1")
    assert_same_results(project, finished)


@pytest.mark.parametrize(("slurm", "nodes"), [(1, 1), (2, 2)], indirect=["slurm"])
def test_slurm_grants_the_gpus_of_a_training(slurm, project, nodes):
    """They are not real, so the job gets as far as looking for them."""
    set_site(project, gpu_partition="gpu", training_gpus=2, training_nodes=nodes)
    project.append("src/sitecustomize.py", TELL_OF_GPUS)
    with submitting(project, *TRAINING, "--retries", "0", fails=True):
        pass
    assert [(job["partition"], int(job["nodes"])) for job in slurm.jobs()] == [("gpu", nodes)]
    assert (project.folder / "gpus.txt").read_text() == "0,1\n"
    assert "asked for a GPU" in (project.folder / "results/logs/runs/cat/train.log").read_text()
