from pathlib import Path

from kgcap.extract.weights.downloads import fetch_file
from kgcap.workflow.jobs import running

with running(snakemake):
    job = snakemake.params
    fetch_file(job.file["url"], job.file["checksum"], Path(job.path), job.token, Path(snakemake.output[0]))
