"""What a job records of its own cost."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

STATUS = Path("/proc/self/status")
JOB = """
import types
from snakemake.iocontainers import Namedlist
from kgcap.workflow.jobs import running
job = types.SimpleNamespace(
    rule="r", wildcards=[], log=["r.log"], threads=1, resources={}, params={}, input=Namedlist()
)
with running(job):
    len(b"x" * 200_000_000)
"""
PLANNER = f"import subprocess, sys; held = b'x' * 10**9; subprocess.run([sys.executable, '-c', {JOB!r}])"


@pytest.mark.skipif(
    not STATUS.exists() or "VmHWM" not in STATUS.read_text(), reason="the kernel does not tell"
)
def test_a_jobs_peak_memory_is_not_the_planners(tmp_path):
    subprocess.run([sys.executable, "-c", PLANNER], cwd=tmp_path, check=True)
    assert 2e8 < json.loads((tmp_path / "r.json").read_text())["peak_bytes"] < 9e8
