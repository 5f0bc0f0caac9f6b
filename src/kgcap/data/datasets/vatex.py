"""VATEX's English captions. Each id names one cut clip, so the times that end it are not read."""

from kgcap.data.datasets.common import whole_videos
from kgcap.data.datasets.sources import Name, Shape, Source
from kgcap.store.clips import Clip


class _Video(Shape):
    videoID: Name
    enCap: list[str] | None = None
    chCap: list[str] | None = None


def recognises(source: Source) -> bool:
    first = source.first_value(list)
    return isinstance(first, dict) and "videoID" in first


def read(source: Source, problems: list[str], key: str = "enCap") -> list[Clip]:
    videos = source.parse(list[_Video], "VATEX")
    captions = ((video.videoID, text) for video in videos for text in getattr(video, key) or [""])
    return whole_videos(captions, problems)
