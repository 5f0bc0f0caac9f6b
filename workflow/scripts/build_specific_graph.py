from pathlib import Path

from kgcap.config.schema import SpecificGraph
from kgcap.knowledge.specific import build_specific_graph
from kgcap.workflow.jobs import paths, running

with running(snakemake):
    build_specific_graph(
        paths(snakemake.input.transcripts),
        Path(snakemake.input.clips) if snakemake.input.clips else None,
        SpecificGraph(**snakemake.params.settings),
        Path(snakemake.output[0]),
    )
