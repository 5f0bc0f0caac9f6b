"""What a job is expected to cost. These are rough figures for a scheduler, and change no result.

Times are core-seconds, from docs/speed.md and docs/motion.md. Those of larger models are scaled from them.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from kgcap.workflow.planning.steps import Step

DECODING = 0.02  # for a second of small video
FRAME_MODELS, LARGE_FRAME_MODEL = {"resnet18": 0.05, "resnet50": 0.13, "dinov2-small": 0.18}, 0.6
DETR, DETECTRON2 = 0.45, 35.0  # for a frame; DETR's at a short side of 320
MOTION = {"resnext3d": 0.45, "c3d": 1.0, "bn-inception": 6.8}
WHISPER, LARGE_WHISPER = {"tiny": 0.5, "base": 1.0, "small": 3.0, "medium": 9.0}, 18.0  # for a second
BACKBONES = {"stored": 0.0, "timm": 0.4, "swin": 2.5}  # for a frame in training
TEXTKG_PASS, CAT_PASS, CAPTION = 1.7, 0.5, 0.1  # at a width of 768, with 2 blocks or 6 layers
PYTHON_MB, MODEL_MB = 1000, 3000


class Size(NamedTuple):
    """Of a shard, or of a whole dataset."""

    videos: int
    seconds: float
    clips: int
    captions: int


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    threaded: bool = False
    gpu: bool = False  # whether one would pay
    planning_mb: float = 0


def light(size: Size) -> Cost:
    """Of a job that only holds a dataset's text."""
    return Cost(size.captions / 1000, PYTHON_MB + size.captions / 500)


def planning_mb(size: Size) -> float:
    """What a dataset adds to a Snakemake's memory."""
    return size.clips / 1000 + size.captions / 5000


def scoring(size: Size) -> Cost:
    """METEOR's Java takes most of the memory."""
    return Cost(size.captions / 200, 3500 + size.captions / 200)


def prediction(model: Step, size: Size) -> Cost:
    seconds = size.clips * _pass(model.settings, 10) / 2
    return _model(seconds, _training_mb(model.settings, size))


def of_step(step: Step, size: Size) -> Cost:
    settings, text = step.settings, light(size).megabytes
    backend = settings.get("backend")
    if step.backend.rule in ("import", "spoken"):
        return Cost(size.videos / 10 + size.seconds / 200, text + 1000)
    match step.stage:
        case "frames":
            return Cost(size.seconds * DECODING * max(1, settings["short_side"] / 320) ** 2, text)
        case "dense_frames":
            return Cost(2 * size.seconds * DECODING + size.clips * settings["frames"] / 200, text)
        case "appearance":
            return _model(_frames(step, size) * _named(FRAME_MODELS, settings["model"], LARGE_FRAME_MODEL))
        case "motion":  # optical flow is nearly all of BN-Inception's time, and stays on the CPU
            seconds = size.seconds * step.given["fps"] * MOTION[settings["backend"]]
            return _model(seconds, gpu=backend != "bn-inception")
        case "regions" if backend == "concepts":
            recipe = {**step.given, "training": step.given["parser"]}
            seconds = size.clips * recipe["training"]["epochs"] * (0.01 + _backbone(recipe))
            return _model(seconds, _training_mb(recipe, size))
        case "regions" if backend == "detectron2":
            return _model(_frames(step, size) * DETECTRON2, 3000)
        case "regions":
            return _model(_frames(step, size) * DETR * (settings["short_side"] / 320) ** 2)
        case "transcripts":
            rate = _named(WHISPER, settings["weights"] or settings["model"], LARGE_WHISPER)
            return _model(size.seconds * rate, 600 * rate, gpu=backend == "whisper")
        case "specific_graph" if backend == "stanza":
            return _model(size.seconds / 50, text)
        case "specific_graph" | "concepts":
            return Cost(size.seconds / 1000 + size.captions / 500, text + 1000)
        case "general_graph":  # ConceptNet's dump, unless a source is given
            return Cost(120, text + 2000)
        case "knowledge":
            ranks = bool(settings["model"])
            return _model(size.clips * (0.2 if ranks else 0.02), text + size.clips / 20, gpu=ranks)
        case "words":
            return _model(60 + size.captions / 1000, text, gpu=backend != "glove")
        case "model":
            training = settings["training"]
            passes = max(size.clips, size.captions / training["captions_per_pass"])
            seconds = training["epochs"] * passes * _pass(settings, size.captions / max(1, passes))
            return _model(seconds, _training_mb(settings, size))
    return Cost(30, MODEL_MB) if step.stage == "backbone" else light(size)


def _model(seconds: float, megabytes: float = 0, gpu: bool = True) -> Cost:
    return Cost(seconds, MODEL_MB + megabytes, True, gpu)


def _named(rates: Mapping[str, float], model: str, other: float) -> float:
    return next((rate for name, rate in rates.items() if name in model), other)


def _frames(step: Step, size: Size) -> float:
    frames, most = size.seconds * step.needs["frames"].settings["fps"], step.settings["frames_per_video"]
    return min(frames, size.videos * most) if most else frames


def _backbone(recipe: Mapping[str, Any]) -> float:
    backbone = recipe["backbone"]
    return BACKBONES[backbone["backend"]] * backbone["frames"] * (backbone["size"] / 224) ** 2


def _pass(recipe: Mapping[str, Any], captions: float) -> float:
    if textkg := recipe.get("textkg"):
        return (TEXTKG_PASS + CAPTION * captions) * textkg["width"] / 768 * textkg["blocks"] / 2
    cat = recipe["cat"]
    return _backbone(recipe) + (CAT_PASS + CAPTION * captions) * cat["width"] / 768 * cat["layers"] / 6


def _training_mb(recipe: Mapping[str, Any], size: Size) -> float:
    """Weights with their optimiser, the activations of the passes that run at once, and the text."""
    training, width = recipe["training"], (recipe.get("textkg") or recipe["cat"])["width"]
    a_pass = width + (0 if "textkg" in recipe else 30 * _backbone(recipe))
    return 4 * width + (training["passes_at_once"] or training["batch_size"]) * a_pass + size.captions / 100
