"""Predicted concepts as TextKG's regions, for a new video."""

from functools import lru_cache
from pathlib import Path

import torch

from kgcap.config.schema import Recipe
from kgcap.data.datasets.videos import find_among
from kgcap.inference.folder import Folder
from kgcap.inference.new_video import NewVideo
from kgcap.models.cat.video import VideoParser
from kgcap.store.model import open_weights
from kgcap.store.regions import Detections
from kgcap.store.spans import Span
from kgcap.training.cat import bare_backbone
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

    def __call__(self, new_video: NewVideo, span: Span) -> Detections:
        parser, pieces, frames = self._load(self._choose(new_video.path))
        return name_concepts(parser, torch.from_numpy(new_video.cat_clip(span, frames))[None], pieces)

    def _file_for(self, video: Path) -> Path:
        names = find_among([video], self._file_of)[0]
        return self._file_of[max(names, key=len)] if names else self._files[0]


def _restore(file: Path) -> tuple[VideoParser, list[str], int]:
    weights, settings = open_weights(file, "parser")
    recipe = Recipe(**settings["recipe"])
    parser = VideoParser(
        bare_backbone(recipe, settings["stored_size"]), recipe.cat, weights["is_concept"].float()
    )
    parser.load_state_dict(weights, strict=True)
    return parser.to(best_device()).eval(), settings["pieces"], recipe.backbone.frames
