from pathlib import Path

from kgcap.config.schema import Split
from kgcap.data.datasets.collection import AnnotationFile
from kgcap.data.datasets.folds import divide_clips
from kgcap.workflow.jobs import running

with running(snakemake):
    divide_clips(
        Path(snakemake.input.clips),
        snakemake.params.format,
        [AnnotationFile(Path(path), split) for path, split in snakemake.params.annotations],
        Split(**snakemake.params.settings),
        Path(snakemake.output[0]),
    )
