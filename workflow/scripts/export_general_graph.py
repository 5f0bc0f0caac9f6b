from pathlib import Path

from kgcap.config.schema import GeneralGraph
from kgcap.knowledge.general import export_general_graph
from kgcap.workflow.jobs import paths, running

with running(snakemake):
    export_general_graph(
        GeneralGraph(**snakemake.params.settings),
        Path(snakemake.input.clips),
        paths(snakemake.input.get("transcripts", [])),
        Path(snakemake.output[0]),
        paths(snakemake.input.get("concepts", [])),
    )
