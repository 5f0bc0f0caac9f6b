from pathlib import Path

from kgcap.config.schema import Decoding
from kgcap.store.files import write_json
from kgcap.store.model import DECODING
from kgcap.store.sources import Sources
from kgcap.training.predict import predict
from kgcap.workflow.jobs import running

with running(snakemake):
    settings = Decoding(**snakemake.params.settings)
    predict(
        Path(snakemake.input.model),
        Sources.named(snakemake.input),
        settings,
        Path(snakemake.output.predictions),
        Path(snakemake.output.paragraphs),
    )
    if snakemake.params.owns_model:
        # A change of decoding trains nothing. Snakemake allows no output inside another rule's folder.
        write_json(Path(snakemake.input.model, DECODING), "decoding", {}, settings.model_dump())
