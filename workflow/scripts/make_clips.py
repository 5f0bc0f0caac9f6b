from pathlib import Path

from kgcap.data.datasets.collection import AnnotationFile
from kgcap.data.datasets.stage import make_clips
from kgcap.workflow.jobs import running

with running(snakemake):
    files = [AnnotationFile(Path(path), split) for path, split in snakemake.params.annotations]
    make_clips(files, Path(snakemake.output[0]), **snakemake.params.settings)
