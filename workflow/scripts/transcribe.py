from pathlib import Path

from kgcap.config.schema import Speech
from kgcap.extract.speech.stage import transcribe_videos
from kgcap.workflow.jobs import extracting

with extracting(snakemake) as resume:
    transcribe_videos(
        {video: Path(path) for video, (path,) in snakemake.params.videos.items()},
        Speech(**snakemake.params.settings),
        Path(snakemake.output.transcripts),
        Path(snakemake.output.status),
        resume,
    )
