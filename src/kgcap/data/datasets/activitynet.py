"""ActivityNet Captions. A file holds one split and does not say which."""

from kgcap.data.datasets.common import numbered_spans
from kgcap.data.datasets.sources import Name, Shape, Source
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip


class _Video(Shape):
    duration: float | None = None
    timestamps: list[tuple[float, float]]
    sentences: list[str]


def recognises(source: Source) -> bool:
    first = source.first_value(dict)
    return isinstance(first, dict) and "timestamps" in first


def read(source: Source, problems: list[str]) -> list[Clip]:
    clips = []
    for name, video in source.parse(dict[Name, _Video], "ActivityNet Captions").items():
        if len(video.timestamps) != len(video.sentences):
            raise KgcapError(
                f"{source.path}, video {name} has {len(video.timestamps)} timestamps and "
                f"{len(video.sentences)} sentences. Give one span for each sentence."
            )
        spans = zip(video.timestamps, video.sentences, strict=True)
        clips += numbered_spans(name, video.duration, None, spans, problems)
    return clips
