"""The report of videos and clips that could not be used."""

import logging
from collections.abc import Container, Mapping, Sequence
from pathlib import Path

from kgcap.data.alignment import spoken
from kgcap.errors import KgcapError
from kgcap.store.clips import read_clips
from kgcap.store.files import write_json
from kgcap.store.status import read_status
from kgcap.store.transcripts import read_transcripts

NAMED_IN_LOG = 20
ENOUGH_CLIPS = 5  # fewer may all be silent by chance

log = logging.getLogger(__name__)


def report_skipped(
    stage: str,
    clips: Path,
    statuses: Sequence[Path],
    transcripts: Sequence[Path],
    not_found: Mapping[str, str],
    fatal: bool,
    output: Path,
) -> None:
    """Gather the problems that `stage` met in all its shards."""
    status = read_status(statuses)
    videos = dict(sorted({**not_found, **status.problems}.items()))
    late = {
        clip.id: f"starts at {clip.start:g} s, and its video ends at {end:.1f} s. Correct the annotation."
        for clip in read_clips(clips)
        if stage != "transcripts"
        and clip.start
        and clip.start >= (end := status.seconds.get(clip.video, 1e99))
    }
    lines = [f"{name}: {problem}" for name, problem in (videos | late).items()]
    if fatal and lines:
        raise KgcapError(
            "\n  ".join([f"{len(lines)} videos or clips cannot be used:", *lines])
            + "\nMend them, or set `dataset.on_bad_video: skip`. Finished shards are kept."
        )
    for line in lines[:NAMED_IN_LOG]:
        log.warning(line)
    log.info(
        "%d videos read; %d videos and %d clips named in %s",
        len(status.seconds),
        len(videos),
        len(late),
        output,
    )
    report = {"stage": stage, "read": len(status.seconds), "videos": videos, "clips": late}
    if transcripts:
        report |= _count_speech(clips, transcripts, status.seconds.keys())
    write_json(output, "skipped", {}, report)


def _count_speech(clips: Path, transcripts: Sequence[Path], read: Container[str]) -> dict[str, int]:
    speech, own = read_transcripts(transcripts), [clip for clip in read_clips(clips) if clip.video in read]
    talking = [clip for clip in own if speech[clip.video]]
    heard = sum(bool(spoken(speech[clip.video], clip.start, clip.end)) for clip in talking)
    if not heard and len(talking) >= ENOUGH_CLIPS:
        raise KgcapError(
            f"None of the {len(talking)} clips of videos with speech holds a word of it. Check that the "
            "annotations and the transcripts both count seconds from the start of the video."
        )
    return {"clips_read": len(own), "clips_with_speech": heard}
