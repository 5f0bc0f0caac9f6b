"""The video-language captioner's settings, and what it reads."""

from typing import Any

from pydantic import NonNegativeFloat

from kgcap.config import checkpoints
from kgcap.config.backend import Backend
from kgcap.config.sections import Pretrained, Section
from kgcap.config.spec import NewWeights, Spec, check_speech, switched_on


class Settings(Section):
    prompt: str = "Provide a short one-sentence caption for the provided image."
    """What the model is asked, after the frames and any speech, objects and triples."""
    brevity: NonNegativeFloat = 2.0
    """Added to the log probability of ending a caption, from its fifth token. With 0 the model goes on as it
    likes."""
    clauses: bool = False
    """Whether a caption may go on after a comma."""


class VideoLanguage(Pretrained):
    backend: str = "smolvlm"
    """Which family the model belongs to."""
    model: str = ""
    """A SmolVLM or Idefics3 on the hub or in a folder, such as `HuggingFaceTB/SmolVLM2-2.2B-Instruct`."""


def inputs(run: Any) -> list[str]:
    words = [name for name in switched_on(run.use) if name in ("regions", "transcripts", "knowledge")]
    return ["dense_frames", *words, "video_language"]


def check(run: Any) -> None:
    check_speech(run)
    if not run.use.video or run.use.memory:
        raise ValueError("vlm reads frames, and no memory: set use.video to true and use.memory to false")


SMOLVLM = Backend(
    "kgcap.models.vlm.weights",
    "HuggingFaceTB/SmolVLM2-256M-Video-Instruct",
    options=("model",),
    checkpoint=checkpoints.video_language_model,
    licence="Apache-2.0",
)
SPEC = Spec(
    Settings,
    inputs,
    new_inputs={"video_language": NewWeights(VideoLanguage, {"smolvlm": SMOLVLM})},
    shared={"tokens": True, "backbone": {"frames", "size"}},
    switches=("use", "masking"),
    defaults={
        "backbone": {"frames": 2, "size": 512},
        "tokens": {"region_frames": 4, "transcript_words": 100, "caption_words": 30},
        "use": dict.fromkeys(["regions", "text", "general_graph", "specific_graph", "memory"], False),
        "decoding": {"ranker": "likelihood", "samples": 16},
    },
    check=check,
    trains=False,
)
