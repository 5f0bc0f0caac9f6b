from pathlib import Path

from kgcap.config.schema import Words
from kgcap.knowledge.vocabulary import embed_words
from kgcap.store.sources import Sources
from kgcap.workflow.jobs import running

with running(snakemake):
    embed_words(
        Sources.named(snakemake.input),
        Words(**snakemake.params.settings),
        Path(snakemake.output[0]),
        snakemake.params.wide,
    )
