from pathlib import Path

from kgcap.jobs import paths, running
from kgcap.scoring.stage import score_run

with running(snakemake):
    score_run(
        Path(snakemake.input.predictions),
        Path(snakemake.input.clips),
        snakemake.params.split,
        paths(snakemake.input.reports),
        Path(snakemake.output[0]),
        snakemake.params.regions,
        snakemake.params.keep,
        paths(snakemake.input.statistics),
    )
