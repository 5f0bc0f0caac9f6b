from pathlib import Path

from kgcap.knowledge.general import export_general_graph
from kgcap.workflow.jobs import paths, running

with running(snakemake):
    export_general_graph(
        Path(snakemake.params.settings["source"]),
        Path(snakemake.input.clips),
        paths(snakemake.input.get("transcripts", [])),
        Path(snakemake.output[0]),
        paths(snakemake.input.get("concepts", [])),
    )
