"""The table of back ends: for each section of the configuration, their names and what each needs.

An extractor's module has `load(settings)`, and `fetch(model)` if its model is downloaded. `kgcap check`
learns what that fetches from the record's `checkpoint` or, off the hub, from the module's `pending(model)`.
An importer's has `find` and `import_shard`. A backbone's is described in `models/cat/backbones/interface.py`.
Only the module that a run names is imported, and only its code counts towards that run's reruns.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from kgcap.config import checkpoints, published
from kgcap.config.backend import Backend, Cost, File
from kgcap.config.captioners import CAPTIONERS, NEW_INPUTS


def _timm(model: str) -> Backend:
    options = (*_FRAME_MODEL, "precision", "weights")
    return Backend("kgcap.extract.appearance.timm_model", model, options=options, checkpoint=checkpoints.timm)


def _importer(name: str, *options: str, **files: File) -> Backend:
    return Backend(f"kgcap.data.importers.{name}", files=files, options=options, rule="import", cost=_READING)


_READING = Cost(4000, 60, device="core")
_FRAME_MODEL = ("model", "frames_per_video")
_FEATURE_IMPORTERS = {
    "mart": _importer(
        "mart", "frames_per_video", source=published.MART_FEATURES, durations=published.MART_DURATIONS
    ),
    "hdf5": _importer("hdf5", "step", "frames_per_video", source=File("an HDF5 file of features by video")),
}
_BERT = "google-bert/bert-base-uncased"  # for its WordPieces
_SBERT = Backend(
    "kgcap.knowledge.sbert",
    "sentence-transformers/all-MiniLM-L6-v2",
    options=("model",),
    checkpoint=checkpoints.sbert,
    cost=Cost(12_000, 120),
)

BACKENDS: dict[str, dict[str, Backend]] = {
    "appearance": {
        "timm": _timm("resnet18.a1_in1k"),
        "resnet200": _timm("resnet200d.ra2_in1k"),
        "inception-resnet-v2": _timm("inception_resnet_v2.tf_in1k"),
        "clip": _timm("vit_base_patch32_clip_quickgelu_224.laion400m_e32"),
        "dinov2": Backend(
            "kgcap.extract.appearance.dinov2",
            "facebook/dinov2-small",
            options=(*_FRAME_MODEL, "precision"),
            checkpoint=checkpoints.image_model,
        ),
        **_FEATURE_IMPORTERS,
    },
    "motion": {
        "none": Backend(""),
        "bn-inception": Backend(
            "kgcap.extract.motion.bn_inception",
            files={"weights": published.BN_INCEPTION},
            extra="flow",
            cost=Cost(5000, 1440, device="cpu"),  # optical flow takes nearly all of its time
        ),
        "resnext3d": Backend("kgcap.extract.motion.resnext3d", files={"weights": published.RESNEXT_3D}),
        "c3d": Backend("kgcap.extract.motion.c3d", files={"weights": published.C3D}),
        **_FEATURE_IMPORTERS,
    },
    "regions": {
        "detr": Backend(
            "kgcap.extract.regions.detr",
            "facebook/detr-resnet-50",
            options=(*_FRAME_MODEL, "short_side", "per_frame"),
            checkpoint=checkpoints.image_model,
        ),
        "detectron2": Backend(
            "kgcap.extract.regions.detectron2_model",
            files={
                "weights": published.VISUAL_GENOME_WEIGHTS,
                "config": published.VISUAL_GENOME_CONFIG,
                "labels": published.VISUAL_GENOME_LABELS,
            },
            options=("frames_per_video", "per_frame"),
            rule="detectron2",
            cost=Cost(10_500, 1440),
        ),
        "files": _importer(
            "regions",
            "labels",
            "per_frame",
            "frames_per_video",
            source=File("region features with their labels"),
        ),
        "concepts": Backend("kgcap.training.parser", rule="concepts", cost=Cost(26_000, 1440)),
        "spoken": Backend("kgcap.knowledge.spoken_objects", rule="spoken", cost=_READING),
    },
    "speech": {
        "none": Backend(""),
        "whisper": Backend(
            "kgcap.extract.speech.whisper_model",
            "base",
            options=("model", "weights", "voice_threshold"),
            checkpoint=checkpoints.whisper,
            cost=Cost(18_000, 1440),  # of large-v3
        ),
        "faster-whisper": Backend(
            "kgcap.extract.speech.faster_whisper_model",
            "base",
            options=("model", "voice_threshold"),
            extra="faster",
            checkpoint=checkpoints.faster_whisper,
            cost=Cost(15_000, 1440, device="cpu"),
        ),
        "files": _importer("transcripts", source=File("a folder of subtitles, or a timed table")),
    },
    "specific_graph": {
        "textblob": Backend("kgcap.knowledge.textblob_phrases"),
        "stanza": Backend(
            "kgcap.knowledge.stanza_phrases",
            "default",
            options=("model", "weights"),
            folders=("weights",),
            extra="stanza",
            cost=Cost(8500, 300),
        ),
    },
    "retrieval": {"sbert": _SBERT},
    "words": {
        "sbert": _SBERT,
        "glove": Backend(
            "kgcap.knowledge.glove",
            "glove.6B.300d",
            options=("model", "weights"),
            checkpoint=checkpoints.glove,
            cost=Cost(6000, 30, device="cpu"),
        ),
    },
    "concepts": {
        "textblob": Backend(
            "kgcap.extract.concepts.textblob_tagger",
            _BERT,
            options=("model",),
            checkpoint=checkpoints.wordpieces,
        ),
        "nltk": Backend(
            "kgcap.extract.concepts.nltk_tagger",
            _BERT,
            options=("model", "weights"),
            folders=("weights",),
            data="nltk_data",
            checkpoint=checkpoints.wordpieces,
        ),
    },
    "backbone": {
        "stored": Backend("kgcap.models.cat.backbones.stored"),
        "timm": Backend(
            "kgcap.models.cat.backbones.frame_model",
            "resnet18.a1_in1k",
            options=("model", "weights", "size"),
            checkpoint=checkpoints.timm,
        ),
        "swin": Backend(
            "kgcap.models.cat.backbones.swin",
            "base",
            files={"weights": published.VIDEO_SWIN},
            options=("model", "size", "stochastic_depth"),
            cost=Cost(36_000, 1440),
        ),
    },
    "captioner": {name: Backend(f"kgcap.training.{name}") for name in CAPTIONERS},
    **{name: dict(new.backends) for name, new in NEW_INPUTS.items()},
}


# The module that each extra provides, and its package.
_EXTRAS = {
    "flow": ("cv2", "opencv-contrib-python-headless"),
    "stanza": ("stanza", "stanza"),
    "faster": ("faster_whisper", "faster-whisper"),
}


def missing_extra(kind: str, name: str) -> list[str]:
    """What to install for this back end, in words, if anything."""
    extra = BACKENDS[kind][name].extra
    if not extra or find_spec(_EXTRAS[extra][0]):
        return []
    return [f"The back end {name} needs kgcap's extra `{extra}`. Run `pip install {_EXTRAS[extra][1]}`."]


def backend_module(kind: str, name: str) -> Any:
    return import_module(BACKENDS[kind][name].module)


def load_backend(kind: str, settings: Any) -> Any:
    return backend_module(kind, settings.backend).load(settings)
