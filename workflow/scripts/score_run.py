from pathlib import Path

from kgcap.evaluation.scoring.stage import score_run
from kgcap.store.files import read_json
from kgcap.store.run import write_run
from kgcap.workflow.jobs import paths, running

with running(snakemake):
    score_run(
        Path(snakemake.input.predictions),
        Path(snakemake.input.clips),
        snakemake.params.split,
        paths(snakemake.input.reports),
        Path(snakemake.output.scores),
        snakemake.params.regions,
        snakemake.params.keep,
        paths(snakemake.input.statistics),
        snakemake.params.min_count,
        read_json(Path(snakemake.input.model, "model.json"), "model"),
    )
    write_run(Path(snakemake.output.run), snakemake.params.configuration, Path(snakemake.input.model))
