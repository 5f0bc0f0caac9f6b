"""The videos of a shard that need no new work, when others have been added, replaced or removed.

Beside a shard's record lies a stamp of each video that it was made from. The stamps count only while the
record vouches for the shard, and the settings, weights and code are the same.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py

from kgcap.data.media.frame_folder import stamp_frames
from kgcap.errors import KgcapError
from kgcap.store.arrays import Shards
from kgcap.store.files import read_json, write_json
from kgcap.store.records import home_of, name_in, read_record, stamps_path
from kgcap.utils.digests import content_digest, digest, file_hash, file_stamp


class Unchanged:
    def __init__(self, job: Any, revisions: dict[str, str]) -> None:
        self._job, self.shard = job, Path(job.output[0])
        settings = {name: _by_content(value) for name, value in job.params.settings.items()}
        self._basis, self._stamps = digest([job.params.code, settings, revisions]), self._stamp()

    def videos(self) -> set[str]:
        with suppress(KgcapError, OSError, KeyError, TypeError, AttributeError):  # lost or damaged
            noted, record = read_json(stamps_path(self.shard), "stamps"), read_record(self.shard)
            vouched = record and record.outputs.get(name_in(home_of(self.shard), self.shard))
            if noted["basis"] == self._basis and noted["sha256"] == self._checksums():
                same = {video for video, own in self._stamps.items() if noted["videos"].get(video) == own}
                return same if vouched == noted["sha256"][0] else set()
        return set()

    def note(self) -> None:
        """After the job. A video that changed while it ran gets no stamp."""
        now = self._stamps if self._job.input.get("frames") else self._stamp()
        videos = {video: own for video, own in self._stamps.items() if now[video] == own}
        noted = {"basis": self._basis, "sha256": self._checksums(), "videos": videos}
        write_json(stamps_path(self.shard), "stamps", {}, noted)

    def _checksums(self) -> list[str]:
        return [file_hash(Path(file)) for file in self._job.output]

    def _stamp(self) -> dict[str, str]:
        if frames := self._job.input.get("frames"):
            shard = Shards(map(Path, frames), "frames")
            return {video: _of_frames(shard[video]) for video in shard}
        return _video_stamps(self._job)


def changed_videos(job: Any) -> int:
    """How many of a planned job's videos are new or replaced."""
    with suppress(KgcapError, OSError, KeyError, TypeError, AttributeError, ValueError):
        noted = read_json(stamps_path(Path(job.output[0])), "stamps")["videos"]
        return sum(noted.get(video) != own for video, own in _video_stamps(job).items())
    return len(job.params.videos)


def _video_stamps(job: Any) -> dict[str, str]:
    spans = job.params.get("spans", {})
    return {
        video: digest([_of_video(Path(path)), spans.get(video)])
        for video, (path,) in job.params.videos.items()
    }


def _by_content(value: Any) -> Any:
    return content_digest(Path(value)) if isinstance(value, str) and os.path.exists(value) else value  # noqa: PTH110


def _of_video(path: Path) -> object:
    with suppress(OSError):  # the stage will name it
        return stamp_frames(path) if path.is_dir() else [file_stamp(path), os.access(path, os.R_OK)]
    return None


def _of_frames(group: h5py.Group) -> str:
    """By content, so a video that was only copied or touched is sampled again but not extracted."""
    hashed = hashlib.sha256(repr([float(group.attrs["duration"]), group["times"][:].tolist()]).encode())
    for jpeg in group["jpeg"]:
        hashed.update(jpeg)
    return hashed.hexdigest()[:16]
