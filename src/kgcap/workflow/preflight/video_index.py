"""Which of the annotated videos a folder of videos, or a source to import, holds."""

import os
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from kgcap.data.datasets.collection import Collection
from kgcap.data.datasets.videos import find_videos, is_plainly_named, missing
from kgcap.data.media.frame_folder import stamp_frames
from kgcap.utils.digests import digest, file_digest, file_stamp

Found = tuple[dict[str, list[Path]], dict[str, str]]


def shard_of(video: str, shards: int) -> str:
    return f"{zlib.crc32(video.encode()) % shards + 1:03d}-of-{shards:03d}"


@dataclass(frozen=True)
class VideoIndex:
    place: Path | None  # None where the data is missing, and taken to be all there for a dry run
    shards: dict[str, dict[str, list[Path]]]  # each video's files; a shard without videos is left out
    not_found: dict[str, str]  # the reason and remedy for each other video
    names: dict[str, str]  # the source's name for a video, where it is not the id
    _stamps: dict[str, str] = field(default_factory=dict)

    @cached_property
    def found(self) -> dict[str, list[Path]]:
        return {video: files for shard in self.shards.values() for video, files in shard.items()}

    def stamp(self, shard: str) -> str:
        """Changes when a video of the shard does. Videos and features are too many to read for it."""
        if shard not in self._stamps:  # each file is asked about once, for all stages
            content = cache(file_digest)

            def of_file(path: Path) -> list[object]:
                if path.is_dir():
                    return stamp_frames(path)
                return [content(path) if path == self.place else file_stamp(path), os.access(path, os.R_OK)]

            videos = self.shards[shard].items()
            self._stamps[shard] = digest({video: [*map(of_file, files)] for video, files in videos})
        return self._stamps[shard]


def look_for_videos(folder: Path, collection: Collection, shards: int, plain: bool = False) -> VideoIndex:
    """`plain` finds only what kgcap 0.1.0 did."""

    def find(videos: Sequence[str]) -> Found:
        found, reasons = find_videos(folder, videos)
        for video in [video for video, path in found.items() if plain and not is_plainly_named(video, path)]:
            reasons[video] = missing(folder, video)
            del found[video]
        return {video: [path] for video, path in found.items()}, reasons

    return look_for(folder, find, collection, shards)


def assume_all(collection: Collection, shards: int) -> VideoIndex:
    if not collection.clips:  # the annotations are missing too
        return VideoIndex(None, {f"{shard + 1:03d}-of-{shards:03d}": {} for shard in range(shards)}, {}, {})
    return look_for(None, lambda videos: ({video: [] for video in videos}, {}), collection, shards)


def look_for(
    place: Path | None, find: Callable[[Sequence[str]], Found], collection: Collection, shards: int
) -> VideoIndex:
    """A video is sought by its id and by its alias, if it has one."""
    videos, aliases = sorted({clip.video for clip in collection.clips}), collection.aliases
    files, reasons = find([*videos, *(aliases[video] for video in videos if video in aliases)])
    video_index = VideoIndex(place, {}, {}, {})
    for video in videos:
        name = video if video in files or aliases.get(video) not in files else aliases[video]
        if name not in files:
            video_index.not_found[video] = reasons[video]
            continue
        video_index.shards.setdefault(shard_of(video, shards), {})[video] = files[name]
        if name != video:
            video_index.names[video] = name
    return video_index
