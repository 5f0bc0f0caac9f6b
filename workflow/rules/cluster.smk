import shutil

import snakemake_executor_plugin_slurm

from kgcap.utils.gpu import check_gpu_apart
from kgcap.workflow.jobs import PLANNED_CODE
from kgcap.workflow.cluster import slurm_plugin
from kgcap.workflow.cluster.site import ask_limits, read_site
from kgcap.workflow.cluster.frozen_config import freeze
from kgcap.workflow.cluster.sizing import Sizing

JOB_CORES = "KGCAP_JOB_CORES"


def cores(here, on_cluster):
    """Of a job. Snakemake knows its executor only after it has read the Snakefile."""
    if workflow.remote_exec:
        return int(os.environ.get(JOB_CORES, on_cluster))
    if workflow.local_exec and not (workflow.dryrun and workflow.nodes):
        return here
    # Snakemake would lower every job's threads to `--cores`, which counts the login node's.
    workflow.resource_settings.cores = workflow.global_resources["_cores"] = None
    return on_cluster


with guard():
    defaults = workflow.resource_settings.default_resources or {}
    site = read_site({name: value.raw for name, value in defaults.items()})
    # Or Snakemake would take a name such as `all` or `2024-10` for Python.
    for name in defaults.keys() & {"slurm_account", "slurm_partition", "gpu_partition"}:
        defaults[name] = getattr(site, name)
    submits = workflow.nodes and workflow.is_main_process
    sizing = Sizing(plan, site, ask_limits(site) if submits else {}, cores)

if submits and "slurm_partition" in defaults:
    slurm_plugin.keep_configuration_for_sbatch()
    slurm_plugin.retry_what_slurm_gave_up(snakemake_executor_plugin_slurm)
    slurm_plugin.cancel_every_job(snakemake_executor_plugin_slurm)


onstart:
    if workflow.non_local_exec and "slurm_partition" in defaults and not shutil.which("sbatch"):
        sys.exit("error: There is no `sbatch` here. Run on a login node, or without `--profile slurm`.")
    if workflow.local_exec and any(job.resources.get("models") for job in workflow.dag.needrun_jobs()):
        with guard():
            check_gpu_apart()
    if workflow.non_local_exec:
        # Each job reads the workflow anew, days later perhaps, and must do what is recorded here.
        workflow.config_settings.configfiles = [freeze(config, Path(".snakemake/configs").absolute())]
        os.environ[PLANNED_CODE] = " ".join(
            {job.params.get("code", "") for job in workflow.dag.needrun_jobs()}
        )
        if name := getattr(workflow.scheduler._executor, "run_uuid", None):
            slurm_plugin.take_over(name)
    if workflow.is_main_process:
        open_display(logger, outlook)


# One job at a time writes to the model caches.
workflow.register_resource("fetching", 1)

if workflow.remote_exec:
    os.environ["HF_HUB_OFFLINE"] = "1"
    # An older bash stays between Snakemake and the script, and must outlive a SIGTERM too.
    shell.prefix("set -euo pipefail; trap : TERM; ")
    if "SLURM_CPUS_PER_TASK" in os.environ:
        # The plugin clears Slurm's variables on its way to the script.
        os.environ[JOB_CORES] = os.environ["SLURM_CPUS_PER_TASK"]
        # Slurm sets this for a job that was given a GPU.
        os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")
    slurm_plugin.keep_configuration_for_srun()
