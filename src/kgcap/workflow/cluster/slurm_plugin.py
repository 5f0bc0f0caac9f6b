"""Corrections to Snakemake's Slurm plugin, as of its version 2.8."""

import os
import shutil
from typing import Any

from kgcap.utils.home import HOME

# The plugin takes these to mean that Slurm will requeue the job. But squeue shows a requeued job as PENDING.
_GIVEN_UP = {"PREEMPTED": "CANCELLED", "NODE_FAIL": "FAILED"}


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
