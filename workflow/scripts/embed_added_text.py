from pathlib import Path

from kgcap.config.schema import Memory
from kgcap.knowledge.added_text import embed_added_text
from kgcap.workflow.jobs import running

with running(snakemake):
    embed_added_text(Memory(**snakemake.params.settings), Path(snakemake.output[0]))
