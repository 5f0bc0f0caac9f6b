from pathlib import Path

from kgcap.config.schema import Retrieval
from kgcap.knowledge.retrieval import retrieve_knowledge
from kgcap.store.sources import Sources
from kgcap.workflow.jobs import running

with running(snakemake):
    retrieve_knowledge(
        Sources.named(snakemake.input),
        Retrieval(**snakemake.params.settings),
        Path(snakemake.output[0]),
        snakemake.params.tower,
    )
