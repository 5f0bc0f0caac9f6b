from pathlib import Path

from kgcap.data.media.dense import sample_dense_frames
from kgcap.workflow.jobs import extracting

with extracting(snakemake) as resume:
    sample_dense_frames(
        {video: Path(path) for video, (path,) in snakemake.params.videos.items()},
        snakemake.params.spans,
        snakemake.params.settings,
        Path(snakemake.output.frames),
        Path(snakemake.output.status),
        resume,
    )
