"""Corrections to Snakemake's Slurm plugin, as of its version 2.8."""

import fcntl
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from kgcap.utils.home import HOME

# The plugin takes these to mean that Slurm will requeue the job. But squeue shows a requeued job as PENDING.
_GIVEN_UP = {"PREEMPTED": "CANCELLED", "NODE_FAIL": "FAILED"}
RUNS = Path(".snakemake/slurm_runs")  # a file for each, named as its jobs are, which holds the folder's path


def retry_what_slurm_gave_up(plugin: Any) -> None:
    """The plugin would wait for ever for such a job, and for one that is hidden or forgotten."""
    ask = plugin.query_job_status
    listed: set[str] = set()
    for name in [name for name in os.environ if name.startswith("SQUEUE_")]:  # the user's own filters
        del os.environ[name]

    async def query_job_status(command: str, logger: Any) -> Any:
        of_queue = command.startswith("squeue")
        answer, seconds = await ask(f"{command} --all" if of_queue else command, logger)
        if answer is None:
            return answer, seconds
        states = {job: state.partition(" ")[0] for job, state in answer.items()}  # CANCELLED by 1000
        if of_queue:
            listed.update(states)
            # Nothing says that a forgotten job's output is whole.
            states = {job: states.get(job, "FAILED") for job in listed}
            states = {job: _GIVEN_UP.get(state, state) for job, state in states.items()}
        return states, seconds

    plugin.query_job_status = query_job_status


def cancel_every_job(plugin: Any) -> None:
    """After Ctrl-C, the plugin misses the jobs that it is asking about, and submits those that wait."""
    cancel = plugin.Executor.cancel_jobs

    def cancel_jobs(executor: Any, jobs: Any) -> None:
        executor._job_submission_executor.shutdown(cancel_futures=True)
        _cancel(executor.run_uuid)
        cancel(executor, jobs)

    plugin.Executor.cancel_jobs = cancel_jobs


def take_over(name: str) -> None:
    """Before a run submits anything. The jobs of one that was killed would write the same files.

    A run that is going on holds a lock on its file. A copy of a folder has the original's path in it.
    """
    folder = os.fsencode(Path.cwd().resolve())
    RUNS.mkdir(parents=True, exist_ok=True)
    for other in RUNS.iterdir():
        with suppress(OSError), other.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if file.read() == folder:
                _cancel(other.name)
                other.unlink()
    with suppress(OSError):  # a file system without locks
        own = os.open(RUNS / name, os.O_CREAT | os.O_WRONLY, 0o666)
        fcntl.flock(own, fcntl.LOCK_EX)
        os.write(own, folder)


def _cancel(name: str) -> None:
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(["scancel", f"--name={name}"], capture_output=True, timeout=60)


def keep_configuration_for_sbatch() -> None:
    """A Snakemake that is itself a job must not pass that job's variables on.

    The plugin would also clear SLURM_CONF, without which some sites' commands cannot start.
    """
    if "SLURM_JOB_ID" in os.environ:
        for name in list(os.environ):
            if name.startswith("SLURM_") and not name.startswith("SLURM_CONF"):
                del os.environ[name]


def keep_configuration_for_srun() -> None:
    """Inside a job, the plugin clears SLURM_CONF in any case. workflow/bin/srun sets it again."""
    if "SLURM_CONF" in os.environ and "KGCAP_SRUN" not in os.environ and (srun := shutil.which("srun")):
        os.environ.update(KGCAP_SRUN=srun, KGCAP_SLURM_CONF=os.environ["SLURM_CONF"])
        os.environ["PATH"] = f"{HOME / 'workflow/bin'}{os.pathsep}{os.environ['PATH']}"
