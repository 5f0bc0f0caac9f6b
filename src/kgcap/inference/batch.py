"""Many videos in one command: which files, and which segments of each."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from kgcap.data.datasets.videos import find_among, list_videos
from kgcap.errors import KgcapError
from kgcap.inference.cutting import checked_segments, read_segments
from kgcap.store.spans import Span

Complain = Callable[[object], None]
NAMED = 5

log = logging.getLogger(__name__)


def gather(given: Sequence[Path], complain: Complain) -> list[Path]:
    """The files, and the videos in the folders, each once."""
    videos: dict[Path, Path] = {}
    for path in given:
        try:
            found = list_videos(path) if path.is_dir() else [path] if path.exists() else []
        except (KgcapError, OSError) as error:
            complain(error)
            continue
        if not found:
            fault = "holds no video, and no frames with an fps.txt" if path.exists() else "does not exist"
            complain(f"{path} {fault}. Give a video file, or a folder of them.")
        for video in found:
            videos.setdefault(video.parent.resolve() / video.name, video)  # a link keeps its own name
    return list(videos.values())


def segments_by_video(
    table: Path, videos: Sequence[Path], named: Sequence[Path], complain: Complain
) -> dict[Path, list[Span]]:
    """A video without a row is left out. That is a fault if it is among those `named` one by one."""
    rows = read_segments(table, len(videos))
    if None in rows:
        return dict.fromkeys(videos, checked_segments(rows[None]))
    found, reasons = find_among(videos, [name for name in rows if name])
    for name, reason in reasons.items():
        if reason.startswith("ambiguous"):
            complain(f"{table}: {name!r} is {reason}")
    segments: dict[Path, list[Span]] = defaultdict(list)
    for name, file in found.items():
        segments[file] += rows[name]
    own = {
        video: checked_segments(segments[video.absolute()])
        for video in videos
        if video.absolute() in segments
    }
    for video in named if own else videos[:1]:
        if video not in own and not video.is_dir() and video.exists():
            complain(f"{table} has no row for {video}. Add one, or spell its name as the file's.")
    for what, names in (
        ("no row for", [str(video) for video in videos if video not in own]),
        ("rows for other videos:", list(reasons)),
    ):
        if own and names:
            more = f" and {len(names) - NAMED:,} more" if len(names) > NAMED else ""
            log.warning("warning: %s has %s %s%s", table, what, ", ".join(names[:NAMED]), more)
    return own
