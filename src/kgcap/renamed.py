"""The modules that the manual of 0.1.0 named, and its back ends, still import under their first names."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

RENAMED = {
    f"kgcap.{first}": f"kgcap.{present}"
    for first, present in {
        "backbones.frame_model": "models.cat.backbones.frame_model",
        "backends": "config.backends",
        "captioning.caption": "inference.caption",
        "captioning.model": "inference.model",
        "concepts.nltk_tagger": "extract.concepts.nltk_tagger",
        "concepts.textblob_tagger": "extract.concepts.textblob_tagger",
        "datasets.videos": "data.datasets.videos",
        "features.detr": "extract.regions.detr",
        "features.dinov2": "extract.appearance.dinov2",
        "features.timm_model": "extract.appearance.timm_model",
        "motion.extractor": "extract.motion.extractor",
        "probe": "inference.probe",
        "published": "config.published",
        "scoring.ptb": "metrics.ptb",
        "speech.faster_whisper_model": "extract.speech.faster_whisper_model",
        "speech.whisper_model": "extract.speech.whisper_model",
        "weights": "extract.weights.local",
    }.items()
}
_PACKAGES = {name.rpartition(".")[0] for name in RENAMED} - {"kgcap"}


def first_name(module: str) -> str:
    """For what is stored under a module's name, such as a download's receipt."""
    return next((first for first, present in RENAMED.items() if present == module), module)


class Aliases(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name in _PACKAGES:
            return ModuleSpec(name, None, is_package=True)
        return ModuleSpec(name, self) if name in RENAMED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(RENAMED[module.__name__])
