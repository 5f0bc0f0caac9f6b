from pathlib import Path

from kgcap.config.schema import Concepts
from kgcap.extract.concepts.labels import label_concepts
from kgcap.workflow.jobs import running

with running(snakemake):
    label_concepts(
        Path(snakemake.input.clips),
        Concepts(**snakemake.params.settings),
        Path(snakemake.output.labels),
        Path(snakemake.output.statistics),
    )
