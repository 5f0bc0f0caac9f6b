"""The table of back ends: for each section of the configuration, their names and what each needs.

An extractor's module has `load(settings)`, and `fetch(model)` if its model is downloaded. `kgcap check`
learns what that fetches from the record's `checkpoint` or, off the hub, from the module's `pending(model)`.
An importer's has `find` and `import_shard`. A backbone's is described in `models/cat/backbones/interface.py`.
Only the module that a run names is imported, and only its code counts towards that run's reruns.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from kgcap.config import checkpoints
from kgcap.config.backend import Backend, Cost, Extra, File
from kgcap.config.captioners import CAPTIONERS, NEW_STAGES


def _timm(model: str, licence: str) -> Backend:
    module, options = "kgcap.extract.appearance.timm_model", (*_FRAME_MODEL, "precision", "weights")
    return Backend(module, model, options=options, checkpoint=checkpoints.timm, licence=licence)


def _importer(name: str, *options: str, **files: File) -> Backend:
    return Backend(f"kgcap.data.importers.{name}", files=files, options=options, rule="import", cost=_READING)


_READING = Cost(4000, 60, device="core")
_FRAME_MODEL = ("model", "frames_per_video")
_FEATURE_IMPORTERS = {
    "mart": _importer(
        "mart",
        "frames_per_video",
        source=File(
            "the folder of MART's .npy features",
            "rt_yc2_feat.tar.gz or rt_anet_feat.tar.gz, linked at "
            "https://github.com/jayleicn/recurrent-transformer",
        ),
        durations=File(
            "MART's table of durations and frame counts",
            "yc2.tar.gz or anet.tar.gz, the annotations linked at https://github.com/salesforce/densecap, "
            "which hold yc2_duration_frame.csv and anet_duration_frame.csv",
        ),
    ),
    "hdf5": _importer("hdf5", "step", "frames_per_video", source=File("an HDF5 file of features by video")),
}
_BERT = "google-bert/bert-base-uncased"  # for its WordPieces
_SBERT = Backend(
    "kgcap.knowledge.sbert",
    "sentence-transformers/all-MiniLM-L6-v2",
    options=("model",),
    checkpoint=checkpoints.sbert,
    licence="Apache-2.0",
    cost=Cost(12_000, 120),
)

BACKENDS: dict[str, dict[str, Backend]] = {
    "appearance": {
        "timm": _timm("resnet18.a1_in1k", "Apache-2.0"),
        "resnet200": _timm("resnet200d.ra2_in1k", "Apache-2.0"),
        "inception-resnet-v2": _timm("inception_resnet_v2.tf_in1k", "Apache-2.0"),
        "clip": _timm("vit_base_patch32_clip_quickgelu_224.laion400m_e32", "MIT"),
        "dinov2": Backend(
            "kgcap.extract.appearance.dinov2",
            "facebook/dinov2-small",
            options=(*_FRAME_MODEL, "precision"),
            checkpoint=checkpoints.image_model,
            licence="Apache-2.0",
        ),
        **_FEATURE_IMPORTERS,
    },
    "motion": {
        "none": Backend(""),
        "bn-inception": Backend(
            "kgcap.extract.motion.bn_inception",
            files={
                "weights": File(
                    "BN-Inception's flow weights",
                    url="https://www.dropbox.com/s/35ftw2t4mxxgjae/BNInceptionFlow-ef652051.pth.tar?dl=1",
                )
            },
            extra=Extra("flow", "opencv-contrib-python-headless", "cv2"),
            licence="MIT (its repository's)",
            cost=Cost(5000, 1440, device="cpu"),  # optical flow takes nearly all of its time
        ),
        "resnext3d": Backend(
            "kgcap.extract.motion.resnext3d",
            files={
                "weights": File(
                    "resnext-101-kinetics.pth",
                    "the old pretrained models of https://github.com/kenshohara/3D-ResNets-PyTorch",
                )
            },
            licence="MIT (its repository's)",
        ),
        "c3d": Backend(
            "kgcap.extract.motion.c3d",
            files={
                "weights": File(
                    "C3D's Sports-1M weights",
                    url="https://download.openmmlab.com/mmaction/recognition/c3d/"
                    "c3d_sports1m_pretrain_20201016-dcc47ddc.pth",
                    checksum="sha256:dcc47ddc",
                )
            },
            licence="Apache-2.0 (its repository's)",
        ),
        **_FEATURE_IMPORTERS,
    },
    "regions": {
        "detr": Backend(
            "kgcap.extract.regions.detr",
            "facebook/detr-resnet-50",
            options=(*_FRAME_MODEL, "short_side", "per_frame", "precision"),
            checkpoint=checkpoints.image_model,
            licence="Apache-2.0",
        ),
        "detectron2": Backend(
            "kgcap.extract.regions.detectron2_model",
            files={
                "weights": File(
                    "the detector's weights (for Visual Genome, faster_rcnn_from_caffe_attr.pkl "
                    "after `kgcap convert`)",
                    "https://github.com/airsplay/py-bottom-up-attention, or take pytorch_model.bin as it "
                    "is from https://huggingface.co/unc-nlp/frcnn-vg-finetuned",
                ),
                "config": File("a Detectron2 config", bundled="detectron2/visual-genome-r101-c4.yaml"),
                "labels": File(
                    "Visual Genome's 1,600 labels",
                    url="https://raw.githubusercontent.com/airsplay/py-bottom-up-attention/master/demo/"
                    "data/genome/1600-400-20/objects_vocab.txt",
                ),
            },
            options=("frames_per_video", "per_frame"),
            rule="detectron2",
            licence="Apache-2.0 (its repository's)",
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
        "spoken": Backend("kgcap.knowledge.spoken_objects", rule="spoken", licence="MIT", cost=_READING),
    },
    "speech": {
        "none": Backend(""),
        "whisper": Backend(
            "kgcap.extract.speech.whisper_model",
            "base",
            options=("model", "weights", "voice_threshold", "track"),
            checkpoint=checkpoints.whisper,
            licence="Apache-2.0",
            cost=Cost(18_000, 1440),  # of large-v3
        ),
        "faster-whisper": Backend(
            "kgcap.extract.speech.faster_whisper_model",
            "base",
            options=("model", "voice_threshold", "track"),
            extra=Extra("faster", "faster-whisper", "faster_whisper"),
            checkpoint=checkpoints.faster_whisper,
            licence="Apache-2.0",
            cost=Cost(15_000, 1440, device="cpu"),
        ),
        "files": _importer("transcripts", source=File("a folder of subtitles, or a timed table")),
    },
    "specific_graph": {
        "textblob": Backend("kgcap.knowledge.textblob_phrases", licence="MIT"),
        "stanza": Backend(
            "kgcap.knowledge.stanza_phrases",
            "default",
            options=("model", "weights"),
            folders=("weights",),
            extra=Extra("stanza", "stanza", "stanza"),
            cost=Cost(8500, 300),
        ),
    },
    "retrieval": {"sbert": _SBERT},
    "memory": {
        "clip": Backend(
            "kgcap.knowledge.clip_text", options=("model", "source"), checkpoint=checkpoints.clip_text
        )
    },
    "words": {
        "sbert": _SBERT,
        "glove": Backend(
            "kgcap.knowledge.glove",
            "glove.6B.300d",
            options=("model", "weights"),
            checkpoint=checkpoints.glove,
            licence="PDDL-1.0",
            cost=Cost(6000, 30, device="cpu"),
        ),
    },
    "concepts": {
        "textblob": Backend(
            "kgcap.extract.concepts.textblob_tagger",
            _BERT,
            options=("model",),
            checkpoint=checkpoints.wordpieces,
            licence="Apache-2.0 (the WordPieces)",
        ),
        "nltk": Backend(
            "kgcap.extract.concepts.nltk_tagger",
            _BERT,
            options=("model", "weights"),
            folders=("weights",),
            data="nltk_data",
            checkpoint=checkpoints.wordpieces,
            licence="Apache-2.0 (the WordPieces)",
        ),
    },
    "backbone": {
        "stored": Backend("kgcap.models.cat.backbones.stored"),
        "timm": Backend(
            "kgcap.models.cat.backbones.frame_model",
            "resnet18.a1_in1k",
            options=("model", "weights", "size"),
            checkpoint=checkpoints.timm,
            licence="Apache-2.0",
        ),
        "swin": Backend(
            "kgcap.models.cat.backbones.swin",
            "base",
            files={
                "weights": File(
                    "Video Swin-B's Kinetics-600 weights",
                    url="https://github.com/SwinTransformer/storage/releases/download/v1.0.4/"
                    "swin_base_patch244_window877_kinetics600_22k.pth",
                )
            },
            options=("model", "size", "stochastic_depth"),
            cost=Cost(36_000, 1440),
        ),
    },
    "captioner": {name: Backend(f"{package}.captioner") for name, package in CAPTIONERS.items()},
    **{name: dict(new.backends) for name, new in NEW_STAGES.items()},
}


def missing_extra(kind: str, name: str) -> list[str]:
    """What to install for this back end, in words, if anything."""
    extra = BACKENDS[kind][name].extra
    if not extra or find_spec(extra.module):
        return []
    return [f"The back end {name} needs kgcap's extra `{extra.name}`. Run `pip install {extra.package}`."]


def backend_module(kind: str, name: str) -> Any:
    return import_module(BACKENDS[kind][name].module)


def load_backend(kind: str, settings: Any) -> Any:
    return backend_module(kind, settings.backend).load(settings)
