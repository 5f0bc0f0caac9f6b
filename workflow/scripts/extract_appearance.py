from pathlib import Path

from kgcap.config.schema import Appearance
from kgcap.extract.appearance.stage import extract_appearance
from kgcap.workflow.jobs import extracting

with extracting(snakemake) as resume:
    extract_appearance(
        Path(snakemake.input.frames[0]),
        Appearance(**snakemake.params.settings),
        Path(snakemake.output[0]),
        resume,
    )
