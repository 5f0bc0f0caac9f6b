from pathlib import Path

from kgcap.config.schema import SECTIONS
from kgcap.extract.new_weights import prepare_weights
from kgcap.workflow.jobs import running

with running(snakemake):
    stage = snakemake.params.stage
    prepare_weights(stage, SECTIONS[stage](**snakemake.params.settings), Path(snakemake.output[0]))
