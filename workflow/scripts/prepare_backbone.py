from pathlib import Path

from kgcap.backbones.stage import prepare_backbone
from kgcap.config import Backbone
from kgcap.jobs import running

with running(snakemake):
    prepare_backbone(Backbone(**snakemake.params.settings), Path(snakemake.output[0]))
