from pathlib import Path

from kgcap.config.schema import Parser, Recipe
from kgcap.store.sources import Sources
from kgcap.training.parser import predict_concepts
from kgcap.workflow.jobs import resumable

with resumable(snakemake) as resume:
    settings = dict(snakemake.params.settings)
    settings["cat"] = settings["cat"] | {"heads": 1}  # a parser has no attention, so any width will do
    parser = Parser(**settings.pop("parser"))
    fold = int(snakemake.wildcards.shard.partition("-")[0]) - 1
    predict_concepts(
        Sources.named(snakemake.input),
        Recipe(**settings),
        parser,
        fold,
        Path(snakemake.output.regions),
        resume,
    )
