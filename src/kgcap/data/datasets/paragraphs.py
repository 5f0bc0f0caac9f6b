"""MART's paragraph references: {video: paragraph}."""

from kgcap.data.datasets.common import whole_videos
from kgcap.data.datasets.sources import Name, Source, Text
from kgcap.store.clips import Clip


def recognises(source: Source) -> bool:
    return isinstance(source.first_value(dict), str) and all(
        isinstance(value, str) for value in source.json.values()
    )


def read(source: Source, problems: list[str]) -> list[Clip]:
    return whole_videos(source.parse(dict[Name, Text], "paragraphs").items(), problems)
