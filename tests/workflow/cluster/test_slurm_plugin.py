import asyncio
import logging
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from snakemake_executor_plugin_slurm import query_job_status

from kgcap.workflow.cluster import slurm_plugin


@pytest.fixture
def command(tmp_path):
    """Writes one onto the PATH. The environment is restored afterwards."""

    def write(name, text):
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)

    with patch.dict(os.environ, PATH=str(tmp_path), clear=True):
        yield write


def corrected_query():
    plugin = SimpleNamespace(query_job_status=query_job_status)
    slurm_plugin.retry_what_slurm_gave_up(plugin)
    return lambda name: asyncio.run(plugin.query_job_status(name, logging.getLogger()))[0]


def test_only_squeue_shows_that_slurm_gave_a_job_up(command):
    for name in "squeue", "sacct":
        command(name, r"printf '1|PREEMPTED\n2|NODE_FAIL\n3|PENDING\n4|CANCELLED by 1000\n'")
    query = corrected_query()
    assert query("squeue") == {"1": "CANCELLED", "2": "FAILED", "3": "PENDING", "4": "CANCELLED"}
    assert query("sacct") == {"1": "PREEMPTED", "2": "NODE_FAIL", "3": "PENDING", "4": "CANCELLED"}


def test_a_forgotten_job_has_failed_but_not_one_that_slurm_cannot_be_asked_about(command):
    query = corrected_query()
    for script, expected in ("echo '1|RUNNING'", {"1": "RUNNING"}), ("exit 1", None), (":", {"1": "FAILED"}):
        command("squeue", script)
        assert query("squeue") == expected


def test_no_job_is_hidden_by_its_partition_or_a_filter(command):
    os.environ["SQUEUE_PARTITION"] = "other"
    command("squeue", 'if [ "$*$SQUEUE_PARTITION" = --all ]; then echo "1|RUNNING"; fi')
    assert corrected_query()("squeue") == {"1": "RUNNING"}


def test_a_snakemake_inside_a_job_keeps_only_where_slurm_is(command):
    kept = {**os.environ, "SLURM_CONF": "slurm.conf", "SLURM_CONF_SERVER": "head"}
    os.environ.update(kept, SLURM_JOB_ID="7", SLURM_CPUS_PER_TASK="1")
    slurm_plugin.keep_configuration_for_sbatch()
    assert os.environ == kept


def test_srun_gets_its_configuration_back_however_many_snakemakes_lie_between(command):
    command("srun", 'printf "%s|" "$SLURM_CONF" "$@"')
    os.environ["SLURM_CONF"] = "/a b/$x.conf"
    for _ in range(2):
        slurm_plugin.keep_configuration_for_srun()
    del os.environ["SLURM_CONF"]
    said = subprocess.check_output(["srun", "-n1", "c d"], text=True, timeout=10)
    assert said == "/a b/$x.conf|-n1|c d|"


def test_ctrl_c_cancels_jobs_that_the_plugin_has_lost_sight_of(command, tmp_path):
    class Executor:
        run_uuid, _job_submission_executor = "abc", ThreadPoolExecutor(1)

        def cancel_jobs(self, jobs):
            pass

    command("scancel", f'echo "$@" > {tmp_path}/cancelled')
    slurm_plugin.cancel_every_job(SimpleNamespace(Executor=Executor))
    submissions = [Executor._job_submission_executor.submit(time.sleep, 0.2) for _ in range(3)]
    Executor().cancel_jobs([])
    assert (tmp_path / "cancelled").read_text() == "--name=abc\n"
    assert submissions[-1].cancelled()


def test_only_a_dead_run_of_this_folder_loses_its_jobs(command, tmp_path, monkeypatch):
    command("scancel", f'echo "$@" >> {tmp_path}/cancelled')
    monkeypatch.chdir(tmp_path)
    slurm_plugin.take_over("alive")
    (slurm_plugin.RUNS / "dead").write_text(str(tmp_path.resolve()))
    (slurm_plugin.RUNS / "copied").write_text("/another/folder")
    slurm_plugin.take_over("new")
    assert (tmp_path / "cancelled").read_text() == "--name=dead\n"
