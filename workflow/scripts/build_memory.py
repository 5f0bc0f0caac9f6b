from pathlib import Path

from kgcap.config.schema import Memory
from kgcap.knowledge.memory import build_memory
from kgcap.store.sources import Sources
from kgcap.workflow.jobs import running

with running(snakemake):
    build_memory(
        Sources.named(snakemake.input), Memory(**snakemake.params.settings), Path(snakemake.output[0])
    )
