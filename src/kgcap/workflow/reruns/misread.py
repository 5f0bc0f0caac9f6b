"""Which videos kgcap 0.1.0 read differently. Each look is much quicker than the stage that it can spare."""

from collections.abc import Callable
from functools import cache
from itertools import islice, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import av
from av.container import InputContainer
from av.stream import Disposition

from kgcap.config.schema import Speech
from kgcap.data.datasets.videos import is_plainly_named
from kgcap.data.importers.stage import import_videos
from kgcap.data.importers.transcripts import find as find_transcripts
from kgcap.data.media import channels, hdr
from kgcap.data.media.audio import alike
from kgcap.data.media.clock import Clock, timed
from kgcap.data.media.container import MAX_HOURS, BadVideo, decode, may_jump, open_video, origin
from kgcap.data.media.picture import SCALER_MATRICES, orientation
from kgcap.data.media.streams import main_pictures, main_sound
from kgcap.errors import KgcapError
from kgcap.store.status import read_status
from kgcap.store.transcripts import read_transcripts
from kgcap.workflow.reruns.affected import Given

HEARD_SECONDS = 30  # all of a large dataset's sound would take hours
SEEN_FRAMES = 8  # enough to show a wrong order


def pictures(given: Given, output: Path) -> list[str]:
    return [video for video, (file,) in given["videos"].items() if _differs(file, _other_pictures)]


def sound(given: Given, output: Path) -> list[str]:
    return [video for video, (file,) in given["videos"].items() if _differs(file, _other_sound)]


def finding(given: Given, output: Path) -> list[str]:
    files = {video: [*map(Path, own)] for video, own in sorted(given["videos"].items())}
    if given.get("stage") == "transcripts":
        names, settings = given["names"], Speech(**given["settings"])
        before, _ = find_transcripts("transcripts", settings, list(names.values()), plain=True)
        return [video for video, own in files.items() if before.get(names[video]) != own]
    try:  # a shard that had no video before has no status
        status = read_status([*filter(Path.exists, [output.with_suffix(".json")])])
    except (OSError, KgcapError):
        return []
    read = {*status.seconds, *status.problems}
    return [video for video, (file,) in files.items() if not (video in read or is_plainly_named(video, file))]


def transcripts(given: Given, output: Path) -> list[str]:
    """Importing takes seconds, so it is tried. What would follow it can take days."""
    files = {video: [*map(Path, own)] for video, own in given["videos"].items()}
    with TemporaryDirectory() as folder:
        fresh, status = Path(folder, output.name), Path(folder, "status.json")
        try:
            import_videos(
                "transcripts", given["settings"], files, given["names"], given["timed"], fresh, status
            )
        except KgcapError:
            return list(files)
        before, now = read_transcripts([output]), read_transcripts([fresh])
    return [video for video in files if before.get(video) != now.get(video)]


@cache  # several stages read each video
def _differs(file: str, look: Callable[[InputContainer], bool]) -> bool:
    try:
        with open_video(Path(file)) as container:
            if (container.duration or 0) > MAX_HOURS * 3600 * av.time_base or look(container):
                return True
            if not may_jump(container):
                return False
        return _jumps(file)
    except BadVideo:  # it was skipped before, too
        return False


@cache
def _jumps(file: str) -> bool:
    with open_video(Path(file)) as container:
        if (stream := main_pictures(container) or main_sound(container)) is None:
            return False
        clock = Clock(container, stream)
        return any(clock.jumped for _ in clock.packets())


def _other_pictures(container: InputContainer) -> bool:
    first = next(
        (own for own in container.streams.video if not own.disposition & Disposition.attached_pic), None
    )
    if first is not main_pictures(container):
        return True
    if first is None or first.codec_context is None:
        return False
    frames = islice(timed(container, decode(first, container.demux(first))), SEEN_FRAMES)
    return any(time != frame.time or _looks_different(frame) for frame, time in frames)


def _looks_different(frame: av.VideoFrame) -> bool:
    mirrored, degrees = orientation(frame)
    turned = mirrored or degrees % 90 != 0 or (degrees - frame.rotation) % 360 != 0
    return turned or frame.color_trc in hdr.TRANSFERS or frame.colorspace not in SCALER_MATRICES


def _other_sound(container: InputContainer) -> bool:
    if (stream := main_sound(container)) is not next(iter(container.streams.audio), None):
        return True
    if stream is None or stream.codec_context is None or stream.codec_context.channels == 1:
        return False
    end, frames = origin(container) + HEARD_SECONDS, decode(stream, container.demux(stream))
    runs = alike(takewhile(lambda frame: (frame.time or 0) < end, frames))
    blocks = (block for run in runs for block in channels.blocks(run))
    return any(channels.opposed(block) or not channels.can_be_mixed(block[0]) for block in blocks)
