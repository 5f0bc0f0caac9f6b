"""Captions by id: MART's {video: paragraph}, or coco-caption's {id: [caption, ...]}."""

from typing import Annotated, Any

from pydantic import BeforeValidator, StringConstraints

from kgcap.data.datasets import coco
from kgcap.data.datasets.common import whole_videos
from kgcap.data.datasets.sources import Name, Source
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip


def _listed(value: Any) -> list[Any]:
    entries = value if isinstance(value, list) else [value]
    return [entry.get("caption", entry) if isinstance(entry, dict) else entry for entry in entries]


_Text = Annotated[str, StringConstraints(min_length=0)]  # any constraint refuses half a surrogate pair
Captions = Annotated[list[_Text], BeforeValidator(_listed)]  # one or a list, each bare or as {"caption": ...}


def recognises(source: Source) -> bool:
    return source.first_value(dict) is not None and all(
        isinstance(caption, str) for value in source.json.values() for caption in _listed(value)
    )


def read(source: Source, problems: list[str]) -> list[Clip]:
    if coco.recognises(source):
        raise KgcapError(f"{source.path} holds COCO's annotations. Name that format, or none.")
    content = source.parse(dict[Name, Captions], "paragraphs")
    return whole_videos(((name, text) for name, texts in content.items() for text in texts or [""]), problems)
