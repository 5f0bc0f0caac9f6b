"""What stands for a model's folder when there is none: the captioner that needs no training."""

import os
from pathlib import Path

from kgcap.config.loader import load_config
from kgcap.inference.cutting import USUAL_SECONDS
from kgcap.inference.folder import Folder
from kgcap.models.ranking import training_frequencies
from kgcap.utils.home import RESOURCES


class Published(Folder):
    """With the settings that the preset `best` gives a run of `vlm`. It reads speech only if given some."""

    needs_speech = False

    def __init__(self, model: str | os.PathLike[str] | None) -> None:
        typed = {
            "preset": "best",
            "dataset": {"name": "none", "format": "table", "annotations": "unread"},
            "captioner": {"backend": "vlm"},
            "video_language": {"model": os.fspath(model)} if model else {},
        }
        (run,) = load_config(typed, RESOURCES / "presets", "the arguments").runs.values()
        name = run.model_dump()["video_language"]["model"]
        self.path, self.recipe, self.decoding = Path(name), run, run.decoding
        self.weights, self.files, self.revisions = {}, {}, {}
        self.frequencies = training_frequencies(run.decoding, run, [])
        dense = run.backbone.model_dump(include={"frames", "size"}) | {
            "jpeg_quality": run.frames.jpeg_quality
        }
        self.description = {
            "published": name,
            "reads": ["dense_frames", "transcripts"],
            "stages": {"dense_frames": dense, "transcripts": run.speech.model_dump()},
            "clip_seconds": {"usual": USUAL_SECONDS, "uncut": 0},
        }
