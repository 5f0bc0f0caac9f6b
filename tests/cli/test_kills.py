"""After SIGKILL, the next run ends with the same files and redoes no finished job."""

import random
import shutil
from itertools import cycle

import pytest
from killing import job_seconds, run_with_kills, run_with_strikes
from made_project import assert_same_results
from marks import long, on_cpu


def assert_survives(trained, project, rules, targets, seed):
    draw, seconds = random.Random(seed), job_seconds(trained)
    delays = {
        rule: draw.uniform(0, 0.7) * (0.5 if rule == "train_model" else seconds[rule]) for rule in rules
    }
    finished = run_with_kills(project, delays, targets)
    assert len(finished) == len(set(finished)) >= len(rules)
    assert_same_results(project, trained)


@long
@on_cpu
def test_a_kill_as_each_stage_writes_its_first_file(trained, tmp_path):
    project = trained.copy(tmp_path / "copy")
    shutil.rmtree(project.folder / "results")
    ways = cycle(["before all", "after snakemake", "after all", "before snakemake"])
    strikes = dict(zip(job_seconds(trained), ways, strict=False))
    # The slowest keep their work, and must go on from it.
    strikes |= {"train_model": "after all", "transcribe": "after all", "extract_regions": "after snakemake"}
    finished = run_with_strikes(project, strikes)
    assert len(finished) == len(set(finished)) >= len(strikes)
    assert_same_results(project, trained)
    assert any("resuming at step" in log.read_text() for log in project.folder.glob("results/**/train.log"))


@long
@on_cpu
def test_a_kill_in_training_and_in_scoring(trained, tmp_path):
    project = trained.copy(tmp_path / "copy")
    shutil.rmtree(project.folder / "results/runs/cat")
    assert_survives(trained, project, ["train_model", "score_run"], ["results/runs/cat/scores.json"], 0)
    assert "resuming at step" in (project.folder / "results/logs/runs/cat/train.log").read_text()


@long
@on_cpu
@pytest.mark.parametrize("seed", [1, 2])
def test_a_kill_in_every_stage(trained, tmp_path, seed):
    project = trained.copy(tmp_path / "copy")
    shutil.rmtree(project.folder / "results")
    assert_survives(trained, project, list(job_seconds(trained)), [], seed)


def test_a_locked_folder_names_the_one_command(trained, tmp_path):
    project = trained.copy(tmp_path / "copy")
    (project.folder / "results/report.html").unlink()
    (project.folder / ".snakemake/locks").mkdir(exist_ok=True)
    (project.folder / ".snakemake/locks/0.output.lock").write_text("results/report.html\n")
    assert "run `kgcap run --unlock`" in project.kgcap("run", fails=True)
