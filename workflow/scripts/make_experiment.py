from pathlib import Path

from kgcap.evaluation.experiments.stage import make_experiment
from kgcap.workflow.jobs import running

with running(snakemake):
    make_experiment(snakemake.params.task, Path(snakemake.output[0]).parent)
