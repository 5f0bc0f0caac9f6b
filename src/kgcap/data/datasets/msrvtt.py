"""MSR-VTT. Its files are already cut, so the start and end times in the annotations are not read."""

from kgcap.data.datasets.common import parse_split, whole_videos
from kgcap.data.datasets.sources import Name, Shape, Source
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip


class _Video(Shape):
    video_id: Name
    split: str | None = None


class _Sentence(Shape):
    video_id: Name
    caption: str | None


class _File(Shape):
    videos: list[_Video]
    sentences: list[_Sentence]


class _Addressed(Shape):
    video_id: Name
    url: str | None = None


class _Addresses(Shape):
    videos: list[_Addressed]


def addresses(source: Source) -> dict[str, str]:
    """Of the YouTube video that each was cut from."""
    return {video.video_id: video.url for video in source.parse(_Addresses, "MSR-VTT").videos if video.url}


def recognises(source: Source) -> bool:
    return source.has_keys("videos", "sentences")


def read(source: Source, problems: list[str]) -> list[Clip]:
    content = source.parse(_File, "MSR-VTT")
    splits: dict[str, str | None] = {}
    for video in content.videos:
        place = f"{source.path}, video {video.video_id}"
        split = parse_split(video.split, place)
        if splits.setdefault(video.video_id, split) != split:
            raise KgcapError(f"{place} is listed twice, with different splits. Remove one entry.")
    captions = [(sentence.video_id, sentence.caption) for sentence in content.sentences]
    captioned = {video for video, _ in captions}
    problems += [f"{video}: no caption, so it is left out" for video in splits if video not in captioned]
    problems += [
        f"{video}: not under `videos`, so it is left out" for video in sorted(captioned - set(splits))
    ]
    return whole_videos((pair for pair in captions if pair[0] in splits), problems, splits)
