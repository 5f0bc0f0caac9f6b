from pathlib import Path

from kgcap.knowledge.retrieval import retrieve_knowledge
from kgcap.store.sources import Sources
from kgcap.workflow.jobs import running

with running(snakemake):
    settings = snakemake.params.settings
    retrieve_knowledge(
        Sources.named(snakemake.input),
        settings["model"] or None,
        settings["per_region"],
        Path(snakemake.output[0]),
    )
