from pathlib import Path

from kgcap.config.schema import Backbone
from kgcap.models.cat.backbones.stage import prepare_backbone
from kgcap.workflow.jobs import running

with running(snakemake):
    prepare_backbone(Backbone(**snakemake.params.settings), Path(snakemake.output[0]))
