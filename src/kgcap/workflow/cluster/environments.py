"""Which of Detectron2's conda environments a run uses.

Snakemake names an environment by its file's text, so the one for GPUs has a file of its own.
"""

import os
from pathlib import Path

from kgcap.utils.gpu import has_nvidia_device
from kgcap.utils.home import HOME
from kgcap.workflow.cluster.site import Site

CHOICE = "KGCAP_DETECTRON2_ENVIRONMENT"  # the variable in which a run hands its choice to its jobs
# Any edit to a file, even to a comment, makes every user build that environment again.
CPU, CUDA = "detectron2.yaml", "detectron2-cuda.yaml"
OVERRIDE, CUDA_VERSION = "CONDA_OVERRIDE_CUDA", "12.9"


def detectron2_environment(site: Site, *, on_cluster: bool, in_job: bool) -> Path:
    """A job must find what the submitting host built, whatever its own node has."""
    if site.gpu_partition and not os.environ.get(OVERRIDE):
        # The submitting host builds the environment, and seldom has a GPU of its own.
        os.environ[OVERRIDE] = CUDA_VERSION
    if not (in_job and CHOICE in os.environ):
        # To conda, an empty override means that there is no driver.
        cuda = os.environ.get(OVERRIDE, not on_cluster and has_nvidia_device())
        os.environ[CHOICE] = CUDA if cuda else CPU
    return HOME / "envs" / os.environ[CHOICE]
