"""Predicted concepts as TextKG's regions, for a new video."""

from functools import lru_cache
from pathlib import Path

from kgcap.config.schema import Recipe
from kgcap.data.clip_inputs import Source, read_clip
from kgcap.data.datasets.videos import find_among
from kgcap.inference.folder import Folder
from kgcap.models.cat.captioner import CatCaptioner
from kgcap.models.cat.video import VideoParser
from kgcap.store.clips import Clip
from kgcap.store.model import open_weights
from kgcap.store.regions import Detections
from kgcap.training.parser import name_concepts
from kgcap.utils.device import best_device


class Parsers:
    """A video of the dataset, known by its name, gets the parser of its fold. Any other gets the first."""

    def __init__(self, folder: Folder) -> None:
        self._files = [file for name, file in folder.files.items() if name.startswith("parsers/")]
        self._file_of = {
            video: file for file in self._files for video in open_weights(file, "parser")[1]["videos"]
        }
        self._choose, self._load = lru_cache(1)(self._file_for), lru_cache(1)(_restore)

    def __call__(self, source: Source, clip: Clip) -> Detections:
        """The clip's `video` is a path."""
        parser, cat = self._load(self._choose(Path(clip.video)))
        video = cat.context([read_clip(source, clip, [cat.video_input], cat.limits)]).video
        return name_concepts(parser, video, cat.tokenizer.names)

    def _file_for(self, video: Path) -> Path:
        names = find_among([video], self._file_of)[0]
        return self._file_of[max(names, key=len)] if names else self._files[0]


def _restore(file: Path) -> tuple[VideoParser, CatCaptioner]:
    weights, settings = open_weights(file, "parser")
    description = {"words": settings["pieces"], "stored_size": settings["stored_size"]}
    cat = CatCaptioner(Recipe(**settings["recipe"]), description)
    parser = VideoParser(cat.backbone(), cat.settings, weights["is_concept"].float())
    parser.load_state_dict(weights, strict=True)
    return parser.to(best_device()).eval(), cat
