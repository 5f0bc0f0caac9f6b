from pathlib import Path

from kgcap.extract.weights.downloads import fetch_model
from kgcap.workflow.jobs import running

with running(snakemake):
    job = snakemake.params
    fetch_model(**job.model, receipt=Path(snakemake.output[0]), token=job.token, kept=job.kept)
