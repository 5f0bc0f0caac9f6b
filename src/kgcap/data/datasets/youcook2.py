"""YouCook2."""

from kgcap.data.datasets.common import numbered_spans, parse_split
from kgcap.data.datasets.sources import Name, Shape, Source
from kgcap.store.clips import Clip


class _Step(Shape):
    segment: tuple[float, float]
    sentence: str | None = None


class _Video(Shape):
    duration: float | None = None
    subset: str | None = None
    annotations: list[_Step]


class _File(Shape):
    database: dict[Name, _Video]


def recognises(source: Source) -> bool:
    return source.has_keys("database")


def read(source: Source, problems: list[str]) -> list[Clip]:
    clips = []
    for name, video in source.parse(_File, "YouCook2").database.items():
        split = parse_split(video.subset, f"{source.path}, video {name}")
        spans = [(step.segment, step.sentence) for step in video.annotations]
        clips += numbered_spans(name, video.duration, split, spans, problems)
    return clips
