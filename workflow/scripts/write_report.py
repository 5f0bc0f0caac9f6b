from pathlib import Path

from kgcap.evaluation.report.stage import write_report
from kgcap.workflow.jobs import running

with running(snakemake):
    write_report(snakemake.params.task, Path(snakemake.output[0]))
