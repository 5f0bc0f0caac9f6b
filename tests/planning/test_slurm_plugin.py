import asyncio
import logging
import os
import subprocess
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from snakemake_executor_plugin_slurm import query_job_status

from kgcap.planning import slurm_plugin


@pytest.fixture
def command(tmp_path):
    """Writes one onto the PATH. The environment is restored afterwards."""

    def write(name, text):
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)

    with patch.dict(os.environ, PATH=str(tmp_path), clear=True):
        yield write


@pytest.mark.parametrize(
    ("name", "expected"),
    [("squeue", ["CANCELLED", "FAILED", "PENDING"]), ("sacct", ["PREEMPTED", "NODE_FAIL", "PENDING"])],
)
def test_only_squeue_shows_that_slurm_gave_a_job_up(command, name, expected):
    command(name, r"printf '1|PREEMPTED\n2|NODE_FAIL\n3|PENDING\n'")
    plugin = SimpleNamespace(query_job_status=query_job_status)
    slurm_plugin.retry_what_slurm_gave_up(plugin)
    states, _ = asyncio.run(plugin.query_job_status(name, logging.getLogger()))
    assert list(states.values()) == expected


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
