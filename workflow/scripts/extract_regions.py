from pathlib import Path

from kgcap.config.schema import Regions
from kgcap.extract.regions.stage import extract_regions
from kgcap.workflow.jobs import extracting

with extracting(snakemake) as resume:
    extract_regions(
        Path(snakemake.input.frames[0]),
        Regions(**snakemake.params.settings),
        Path(snakemake.output[0]),
        resume,
    )
