"""A shard in the making. Its videos go into one file after another, so a killed job loses only the last."""

import json
import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import h5py

from kgcap.store.arrays import create_arrays, group_name, open_arrays
from kgcap.store.files import Settings, replacing
from kgcap.store.status import Status
from kgcap.utils import stopping
from kgcap.utils.digests import file_hash

log = logging.getLogger(__name__)


class Resume(NamedTuple):
    """Work that is already done."""

    folder: Path  # for the parts. It must hold none of other inputs, settings or code
    earlier: Path | None = None  # the shard as it was
    unchanged: Collection[str] = ()  # the videos for which that is still right, if it has them


class Parts:
    """Each video gets a group, with the attribute `duration` or with a problem."""

    def __init__(
        self, videos: Iterable[str], folder: Path, kept: dict[str, h5py.Group], closing: ExitStack
    ) -> None:
        self._videos, self._folder, self._kept, self._closing = list(videos), folder, kept, closing
        self._timer = stopping.Timer()
        self._file: h5py.File | None = None
        self._drop_damaged()
        done = {name for file in self._files() for name in file}
        self.remaining = [
            video for video in self._videos if group_name(video) not in done and video not in kept
        ]
        if kept:
            log.info("%d of %d videos are unchanged", len(kept), len(self._videos))
        if done:
            log.info("resuming after %d of %d videos", len(done), len(self._videos))

    @contextmanager
    def group(self, video: str) -> Iterator[h5py.Group]:
        """For each of `remaining`, in order."""
        if self._file is None:
            path = self._path(len(self._paths()))
            self._file = self._closing.enter_context(create_arrays(path, "part", {}))
        yield self._file.create_group(group_name(video))
        if stopping.asked.is_set() or self._timer.due:
            self._save()
            stopping.stop_if_asked()

    def finished(self) -> Iterator[tuple[str, h5py.Group]]:
        """The videos without a problem."""
        return ((video, group) for video, group in self._groups() if "problem" not in group.attrs)

    def join(self, output: Path, kind: str, settings: Settings) -> None:
        """The bytes do not depend on where the parts were cut."""
        with create_arrays(output, kind, settings) as file:
            for video, group in self.finished():
                file.copy(group, group_name(video))

    def status(self) -> Status:
        status = Status()
        for video, group in self._groups():
            if "problem" in group.attrs:
                status.problems[video] = json.loads(group.attrs["problem"])
            else:
                status.seconds[video] = float(group.attrs["duration"])
        return status

    def _drop_damaged(self) -> None:
        """With the parts after it, since they are numbered without a gap."""
        paths = self._paths()
        for number, path in enumerate(paths):
            if path != self._path(number) or not _is_whole(path):
                log.warning(
                    "the saved work is damaged from %s on, and that is done again", self._path(number)
                )
                for later in paths[number:]:
                    later.with_suffix(".sha256").unlink(missing_ok=True)
                    later.unlink()
                return

    def _path(self, number: int) -> Path:
        return self._folder / f"{number:06d}.h5"

    def _save(self) -> None:
        with self._timer.saving():
            self._closing.close()
            if self._file is not None:
                with replacing((part := self._paths()[-1]).with_suffix(".sha256")) as partial:
                    partial.write_text(file_hash(part))
        self._file = None

    def _paths(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]*.h5"))

    def _files(self) -> Iterator[h5py.File]:
        for path in self._paths():
            with open_arrays(path, "part") as file:
                yield file

    def _groups(self) -> Iterator[tuple[str, h5py.Group]]:
        self._save()
        part_of = {name: file.filename for file in self._files() for name in file}
        for part, videos in groupby(self._videos, lambda video: part_of.get(group_name(video))):
            if part is None:
                yield from ((video, self._kept[video]) for video in videos)
            else:
                with open_arrays(Path(part), "part") as file:
                    yield from ((video, file[group_name(video)]) for video in videos)


def _is_whole(path: Path) -> bool:
    """A part can lack its checksum: after a kill between the two, or if kgcap 0.1.0 wrote it."""
    if (noted := path.with_suffix(".sha256")).exists():
        return noted.read_bytes() == file_hash(path).encode()
    try:
        h5py.File(path, "r", locking=False).close()
    except OSError:
        return False
    return True


def record_problem(group: h5py.Group, error: Exception) -> None:
    group.attrs["problem"] = json.dumps(str(error))  # a file's name need not be UTF-8


@contextmanager
def in_parts(videos: Iterable[str], resume: Resume | None) -> Iterator[Parts]:
    """Without `resume`, no parts are kept."""
    with ExitStack() as stack:
        folder, earlier, unchanged = resume or Resume(Path(stack.enter_context(TemporaryDirectory())))
        file = stack.enter_context(h5py.File(earlier, "r", locking=False)) if earlier and unchanged else {}
        kept = {video: file[name] for video in unchanged if (name := group_name(video)) in file}
        yield Parts(videos, folder, kept, stack.enter_context(ExitStack()))
