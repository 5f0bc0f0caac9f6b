from pathlib import Path

from kgcap.concepts.labels import label_concepts
from kgcap.config import Concepts
from kgcap.jobs import running

with running(snakemake):
    label_concepts(
        Path(snakemake.input.clips),
        Concepts(**snakemake.params.settings),
        Path(snakemake.output.labels),
        Path(snakemake.output.statistics),
    )
