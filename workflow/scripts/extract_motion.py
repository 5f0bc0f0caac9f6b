from pathlib import Path

from kgcap.config.schema import Motion
from kgcap.extract.motion.stage import extract_motion
from kgcap.workflow.jobs import extracting

with extracting(snakemake) as resume:
    extract_motion(
        {video: Path(path) for video, (path,) in snakemake.params.videos.items()},
        Motion(**snakemake.params.settings),
        snakemake.params.fps,
        Path(snakemake.output.features),
        Path(snakemake.output.status),
        resume,
    )
