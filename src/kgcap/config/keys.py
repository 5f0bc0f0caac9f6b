"""Which settings name a stored result. A setting that a release adds must rename nothing.

So a later setting's default in the schema is the behaviour from before it, and counts only at another value.
A preset may choose that other value.
"""

from collections.abc import Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from kgcap.config.schema import SECTIONS

# The settings of 0.1.0, which count at every value. Never add to this.
FIRST_SETTINGS = {
    "captioner": "backend",
    "tokens": "video_steps region_frames regions transcript_words caption_words",
    "textkg": "width heads feed_forward blocks dropout init_std label_smoothing external_loss_share "
    "external_decode_share",
    "backbone": "backend model weights frames size stochastic_depth",
    "cat": "width heads feed_forward layers hidden dropout init_std caption_pieces masked_share "
    "concepts top_concepts graph graph_bias graph_lambda video_reads_concepts "
    "concepts_read_video concept_loss graph_loss checkpointing",
    "training": "seed epochs batch_size captions_per_pass passes_at_once learning_rate backbone_rate "
    "warmup weight_decay gradient_norm average_decay keep mixed_precision "
    "shuffle_features",
    "frames": "fps short_side jpeg_quality",
    "appearance": "backend model weights source durations step frames_per_video precision",
    "motion": "backend weights source durations step",
    "regions": "backend model weights config labels source short_side per_frame frames_per_video",
    "speech": "backend model weights source language voice_threshold",
    "masking": "share seed",
    "specific_graph": "backend model weights transcripts videos min_count",
    "general_graph": "source",
    "retrieval": "backend model per_region",
    "words": "backend model weights min_count",
    "concepts": "backend model weights vocabulary",
    "parser": "folds epochs batch_size passes_at_once learning_rate seed",
    "use": "video regions text general_graph specific_graph selection",
    "decoding": "split beam length_penalty",
}


def keyed(section: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """One section's settings, without the later ones that are at their defaults."""
    first, fields = FIRST_SETTINGS.get(section, "").split(), SECTIONS[section].model_fields
    return {
        name: value
        for name, value in settings.items()
        if name in first
        or name not in fields
        or to_jsonable_python(value) != to_jsonable_python(_default(fields[name]))
    }


def keyed_sections(sections: Mapping[str, Any]) -> dict[str, Any]:
    """The same for several. A later section that is all defaults is left out."""
    kept = {name: keyed(name, own) if isinstance(own, Mapping) else own for name, own in sections.items()}
    return {name: own for name, own in kept.items() if own != {} or name in FIRST_SETTINGS}


def left_out(sections: Mapping[str, Any]) -> dict[str, Any]:
    """What `keyed_sections` drops, as `section.name`. A record holds these, in case a default is edited."""
    return {
        f"{section}.{name}": to_jsonable_python(own[name])
        for section, own in sections.items()
        if isinstance(own, Mapping)
        for name in own.keys() - keyed(section, own).keys()
    }


def _default(field: Any) -> Any:
    return (
        "a required setting has none" if field.is_required() else field.get_default(call_default_factory=True)
    )
