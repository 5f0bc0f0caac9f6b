from pathlib import Path

from kgcap.config.schema import Decoding, Recipe
from kgcap.store.bundle import bundle_files
from kgcap.store.sources import Sources
from kgcap.training.decoding_file import write_decoding
from kgcap.training.launch import Shape
from kgcap.training.stage import train_model
from kgcap.utils.stopping import defer_stop
from kgcap.workflow.jobs import running

with running(snakemake):
    defer_stop()
    recipe = Recipe(**snakemake.params.settings)
    made, external = (
        {name: Path(path) for name, path in files.items()}
        for files in (snakemake.params.made, snakemake.params.external)
    )

    def fill(folder):
        write_decoding(folder, Decoding(**snakemake.params.decoding), recipe, Path(snakemake.input.clips))
        return bundle_files(made, external, Path(snakemake.params.copies), folder)

    train_model(
        Sources.named(snakemake.input),
        recipe,
        {"stages": snakemake.params.provenance, "code": snakemake.params.code},
        Path(snakemake.params.resume),
        Path(snakemake.output[0]),
        fill,
        Shape(snakemake.resources.get("nodes", 1), snakemake.resources.processes),
        Path(snakemake.params.events),
    )
