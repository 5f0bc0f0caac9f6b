from pathlib import Path

from kgcap.config.schema import Masking
from kgcap.extract.speech.masking import mask_transcripts
from kgcap.workflow.jobs import running

with running(snakemake):
    mask_transcripts(
        Path(snakemake.input.transcripts[0]),
        Masking(**snakemake.params.settings),
        Path(snakemake.output.transcripts),
    )
