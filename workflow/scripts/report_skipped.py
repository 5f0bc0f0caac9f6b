from pathlib import Path

from kgcap.data.media.skipped import report_skipped
from kgcap.workflow.jobs import paths, running

with running(snakemake):
    report_skipped(
        snakemake.wildcards.stage,
        Path(snakemake.input.clips),
        paths(snakemake.input.statuses),
        paths(snakemake.input.transcripts),
        snakemake.params.not_found,
        snakemake.params.on_bad_video == "error",
        Path(snakemake.output[0]),
    )
