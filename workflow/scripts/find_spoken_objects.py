from pathlib import Path

from kgcap.config.schema import Regions
from kgcap.knowledge.spoken_objects import write_spoken_objects
from kgcap.workflow.jobs import running

with running(snakemake):
    write_spoken_objects(
        Path(snakemake.input.transcripts[0]),
        Path(snakemake.input.status),
        Regions(**snakemake.params.settings),
        Path(snakemake.output[0]),
    )
