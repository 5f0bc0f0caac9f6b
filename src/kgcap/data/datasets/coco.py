"""COCO's caption annotations, with a video in the place of each image."""

from kgcap.data.datasets.common import whole_videos
from kgcap.data.datasets.sources import Name, Shape, Source
from kgcap.store.clips import Clip


class _Caption(Shape):
    image_id: Name
    caption: str | None


class _File(Shape):
    annotations: list[_Caption]


def recognises(source: Source) -> bool:
    return source.has_keys("annotations")


def read(source: Source, problems: list[str]) -> list[Clip]:
    captions = source.parse(_File, "COCO").annotations
    return whole_videos(((entry.image_id, entry.caption) for entry in captions), problems)
