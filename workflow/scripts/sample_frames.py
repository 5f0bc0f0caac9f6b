from pathlib import Path

from kgcap.config.schema import Frames
from kgcap.data.media.stage import sample_frames
from kgcap.workflow.jobs import extracting

with extracting(snakemake) as resume:
    sample_frames(
        {video: Path(path) for video, (path,) in snakemake.params.videos.items()},
        Frames(**snakemake.params.settings),
        Path(snakemake.output.frames),
        Path(snakemake.output.status),
        resume,
    )
