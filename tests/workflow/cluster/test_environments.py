"""Which of Detectron2's environments a run and its jobs use."""

import hashlib
import os
import re

import pytest
import yaml
from made_cluster import QUICK, set_site
from made_data import DEMO, ROOT
from made_project import Project
from mock_slurm import MockSlurm

from kgcap.workflow.cluster import environments
from kgcap.workflow.cluster.environments import CHOICE, CPU, CUDA, OVERRIDE, detectron2_environment
from kgcap.workflow.cluster.site import Site

# Writes down what the job, which reads the workflow anew, would run Detectron2 in.
PROBE = f"""
rule probe:
    output:
        "chosen.txt",
    params:
        file=str(workflow.get_rule("detect_regions").conda_env),
    shell:
        "echo {{params.file}} ${{{{{OVERRIDE}:-none}}}} > {{output}}"
"""


@pytest.fixture
def choose(monkeypatch):
    def chosen(*, driver=False, partition=None, on_cluster=False, in_job=False):
        monkeypatch.setattr(environments, "has_nvidia_device", lambda: driver)
        site = Site(gpu_partition=partition)
        return detectron2_environment(site, on_cluster=on_cluster or bool(partition), in_job=in_job).name

    own = {name: value for name, value in os.environ.items() if name not in (CHOICE, OVERRIDE)}
    monkeypatch.setattr(os, "environ", own)
    return chosen


@pytest.mark.parametrize(
    ("override", "machine", "expected", "solved_for"),
    [
        (None, {}, CPU, None),
        (None, {"driver": True}, CUDA, None),
        (None, {"driver": True, "on_cluster": True}, CPU, None),
        (None, {"partition": "gpu"}, CUDA, "12.9"),
        ("", {"partition": "gpu"}, CUDA, "12.9"),
        ("12.4", {"partition": "gpu"}, CUDA, "12.4"),
        ("12.4", {}, CUDA, "12.4"),
        ("", {"driver": True}, CPU, ""),
    ],
)
def test_the_choice(choose, override, machine, expected, solved_for):
    if override is not None:
        os.environ[OVERRIDE] = override
    assert choose(**machine) == expected
    assert os.environ.get(OVERRIDE) == solved_for


@pytest.mark.parametrize("driver", [False, True])
def test_a_job_keeps_the_choice_of_its_run_and_a_new_run_does_not(choose, driver):
    first = choose(driver=driver)
    assert choose(driver=not driver, in_job=True) == first
    assert choose(driver=not driver) != first


def test_the_cuda_environment_has_the_same_packages_and_no_cpu_build():
    files = (yaml.safe_load((ROOT / "envs" / name).read_text())["dependencies"] for name in (CPU, CUDA))
    cpu, cuda = ({re.match(r"[\w-]+", line)[0]: line for line in lines} for lines in files)
    assert cuda.keys() == cpu.keys() | {"cuda-version"}
    assert all(cuda[name].endswith(" cuda*") for name in ("detectron2", "pytorch", "torchvision"))


def test_cpu_environments_that_users_have_built_keep_their_name():
    assert hashlib.sha256((ROOT / "envs" / CPU).read_bytes()).hexdigest()[:12] == "357ec8160988"


def test_a_cluster_job_finds_the_environment_of_its_gpu_partition(tmp_path, monkeypatch):
    monkeypatch.delenv(OVERRIDE, raising=False)
    dataset = {"name": "d", "format": "table", "annotations": str(DEMO / "captions.csv")}
    project = Project(tmp_path, {"dataset": dataset | {"videos": str(DEMO / "videos")}}).install()
    project.append("Snakefile", PROBE)
    slurm = MockSlurm(project)
    set_site(project, gpu_partition="gpu")
    project.snakemake("probe", "--profile", "slurm", *QUICK, "--retries", "0")
    assert [job["rule"] for job in slurm.jobs()] == ["probe"]
    file, solved_for = (tmp_path / "chosen.txt").read_text().split()
    assert (file, solved_for) == (str(tmp_path / "envs" / CUDA), "12.9")
