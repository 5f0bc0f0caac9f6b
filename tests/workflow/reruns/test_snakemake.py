"""Snakemake by itself. When one of these fails, the patches that it names can leave reruns/hooks.py."""

import pytest
from made_project import Project

RULES = """
rule score:
    input: "model", ancient("receipt")
    output: "score"
    params: config.get("metric")
    shell: "cp model score"
rule train:
    output: "model"
    params: config.get("rate", 1)
    shell: "test ! -e full && echo {params} > model"
rule download:
    output: "receipt"
    shell: "touch receipt"
"""


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, {})
    project.append("Snakefile", RULES)
    project.snakemake()
    return project


def test_a_failed_job_loses_its_last_result_and_is_then_taken_for_done(project):
    """For `remove_existing_output`, `cleanup`, `incomplete_files`, `register_running` and `postprocess`."""
    project.append("full", "")
    project.snakemake("--config", "rate=2", fails=True)
    assert not (project.folder / "model").exists()
    assert "Nothing to be done" in project.snakemake("--config", "rate=2")
    assert (project.folder / "score").read_text() == "1\n"


def test_a_lost_file_is_not_missed_and_when_it_comes_back_the_same_its_readers_are_redone(project):
    """For `update_needrun` and `finish`."""
    (project.folder / "model").unlink()
    assert project.planned() == {}
    assert "rule score:" in project.snakemake("--forcerun", "train")


def test_a_job_that_runs_hides_a_change_behind_an_ancient_input(project):
    """For `_Triggered`."""
    assert project.planned("--config", "metric=2") == {"score": 1}
    assert project.planned("--config", "metric=2", "--forcerun=download") == {"download": 1}
