"""A run's captions in the field's two JSON shapes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kgcap.store.clips import Clip
from kgcap.store.files import FORMAT_VERSION, Settings, write_json, write_plain_json


class Word(NamedTuple):
    """Of a caption, with the input that it rests on."""

    word: str
    probability: float
    source: str | None  # speech, triple, object, memory or frames
    detail: str | None  # which triple, object or remembered caption


def write_predictions(
    coco: Path, activitynet: Path, settings: Settings, captions: Sequence[tuple[Clip, Mapping[str, Any]]]
) -> None:
    # COCO results are a bare list, so each entry carries the version.
    write_plain_json(
        coco,
        [
            {
                "image_id": clip.id,
                **entry,
                "video": clip.video,
                "start": clip.start,
                "end": clip.end,
                "format_version": FORMAT_VERSION,
            }
            for clip, entry in captions
        ],
    )
    results: dict[str, list[dict[str, Any]]] = {}
    for clip, entry in captions:
        results.setdefault(clip.video, []).append(
            {"sentence": entry["caption"], "timestamp": [clip.start, clip.end]}
        )
    external = {"used": True, "details": "pretrained extractors"}
    write_json(
        activitynet,
        "paragraphs",
        settings,
        {"version": "VERSION 1.0", "results": results, "external_data": external},
    )
