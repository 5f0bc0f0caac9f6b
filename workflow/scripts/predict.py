from pathlib import Path

from kgcap.config.schema import Decoding
from kgcap.store.sources import Sources
from kgcap.training.decoding_file import write_decoding
from kgcap.training.predict import predict
from kgcap.workflow.jobs import running

with running(snakemake):
    settings = Decoding(**snakemake.params.settings)
    recipe = predict(
        Path(snakemake.input.model),
        Sources.named(snakemake.input),
        settings,
        Path(snakemake.output.predictions),
        Path(snakemake.output.paragraphs),
    )
    if snakemake.params.owns_model:
        # A change of decoding trains nothing. Snakemake allows no output inside another rule's folder.
        write_decoding(Path(snakemake.input.model), settings, recipe, Path(snakemake.input.clips))
