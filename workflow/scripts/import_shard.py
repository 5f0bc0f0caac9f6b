from pathlib import Path

from kgcap.data.importers.stage import import_videos
from kgcap.workflow.jobs import paths, running

with running(snakemake):
    import_videos(
        snakemake.params.stage,
        snakemake.params.settings,
        {video: paths(files) for video, files in snakemake.params.videos.items()},
        snakemake.params.names,
        snakemake.params.timed,
        Path(snakemake.output.data),
        Path(snakemake.output.status),
    )
