from pathlib import Path

from kgcap.config.schema import SECTIONS
from kgcap.extract.new_input import extract_input
from kgcap.utils.digests import digest
from kgcap.workflow.jobs import extracting

with extracting(snakemake) as resume:
    extract_input(
        {video: Path(path) for video, (path,) in snakemake.params.videos.items()},
        snakemake.params.stage,
        SECTIONS[snakemake.params.stage](**snakemake.params.settings),
        Path(snakemake.output.features),
        Path(snakemake.output.status),
        resume._replace(folder=resume.folder / digest(snakemake.params.settings)),  # defaults are in no key
    )
