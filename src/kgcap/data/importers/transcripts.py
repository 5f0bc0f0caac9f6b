"""Transcripts from a folder or tar archive of files, from one table, or from the videos."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from kgcap.config.schema import Speech
from kgcap.data.datasets.videos import EXTENSIONS, find_files, find_videos, walk
from kgcap.data.delimited import reading_text
from kgcap.data.importers.archives import is_archive, members
from kgcap.data.importers.names import match_names, source_of
from kgcap.data.importers.subtitle_track import read_track
from kgcap.data.importers.transcript_file import read_transcript
from kgcap.data.importers.transcript_names import WHAT, best_files, plainly_named
from kgcap.data.importers.transcript_table import find_in_table, read_from_table
from kgcap.errors import KgcapError
from kgcap.store.status import Status, write_status
from kgcap.store.transcripts import Segment, write_transcripts

Read = tuple[dict[str, list[Segment]], dict[str, str]]

log = logging.getLogger(__name__)


def find(
    stage: str, settings: Speech, videos: Sequence[str], plain: bool = False
) -> tuple[dict[str, list[Path]], dict[str, str]]:
    """`plain` finds only what kgcap 0.1.0 did."""
    source = source_of("speech", settings.source)
    if source.is_dir():
        files, reasons = _find_in_folder(source, videos, settings.language, plain)
        return {video: [path] for video, path in files.items()}, reasons
    if is_archive(source):
        names, reasons = _find_in_archive(source, videos, settings.language, plain)
    else:
        names, reasons = find_in_table(source, videos)
    return {video: [source] for video in names}, reasons


def import_shard(
    stage: str,
    settings: Speech,
    videos: Mapping[str, Sequence[Path]],
    timed: bool,
    output: Path,
    status_file: Path,
) -> None:
    source = source_of("speech", settings.source)
    if source.is_dir():
        transcripts, problems = _read_files(videos, settings.language)
    elif is_archive(source):
        transcripts, problems = _read_archive(source, list(videos), settings.language)
    else:
        transcripts, problems = read_from_table(source, videos)
    transcripts = dict(sorted(transcripts.items()))
    seconds = {video: max((part.end for part in parts), default=0.0) for video, parts in transcripts.items()}
    untimed = next((video for video, parts in transcripts.items() if parts and not seconds[video]), None)
    if timed and untimed is not None:
        raise KgcapError(
            f"The transcript of {untimed!r} in {source} has no times, so its words cannot be divided among "
            "the video's clips. Give SRT, WebVTT, Whisper JSON or a table with start and end. Text without "
            "times can still feed the specific graph, as specific_graph.transcripts."
        )
    for video, problem in problems.items():
        log.warning("no transcript for %s: %s", video, problem)
    log.info("speech in %d of %d videos", sum(map(bool, transcripts.values())), len(videos))
    write_transcripts(output, settings.model_dump(), transcripts)
    write_status(status_file, settings.model_dump(), Status(seconds, problems))


def read_file(path: Path, language: str) -> list[Segment]:
    """One video's transcript, or the video itself if it has a subtitle track."""
    if is_video(path):
        return read_track(path, language)
    with reading_text(path), path.open("rb") as file:
        return read_transcript(path, file)


def is_video(path: Path) -> bool:
    return path.suffix[1:].lower() in EXTENSIONS


def _find_in_folder(
    source: Path, videos: Sequence[str], language: str, plain: bool
) -> tuple[dict[str, Path], dict[str, str]]:
    """A video without a file of its own stands for itself, if it lies there too."""
    look_up = partial(find_files, source, what=WHAT, titles=not plain)
    if plain:
        return plainly_named(videos, language, look_up)
    files, reasons = best_files(videos, language, (name for _, name in walk(source)), look_up)
    for video, path in find_videos(source, videos)[0].items() if reasons else ():
        if is_video(path) and reasons.get(video, "").startswith("missing"):
            files[video] = path
            del reasons[video]
    return files, reasons


def _find_in_archive(
    source: Path, videos: Sequence[str], language: str, plain: bool = False
) -> tuple[dict[str, str], dict[str, str]]:
    names = [name for name, _ in members(source)]

    def look_up(ids: Iterable[str], endings: list[str]) -> tuple[dict[str, str], dict[str, str]]:
        longest_first = tuple(sorted(endings, key=len, reverse=True))
        stems = {
            name: name[: -len(next(filter(name.lower().endswith, longest_first)))]
            for name in names
            if name.lower().endswith(longest_first)
        }
        return match_names(source, stems, ids, WHAT)

    return plainly_named(videos, language, look_up) if plain else best_files(videos, language, names, look_up)


def _read_files(videos: Mapping[str, Sequence[Path]], language: str) -> Read:
    transcripts, problems = {}, {}
    for video, (path,) in videos.items():
        try:
            transcripts[video] = read_file(path, language)
        except KgcapError as error:
            problems[video] = str(error)
    return transcripts, problems


def _read_archive(source: Path, videos: Sequence[str], language: str) -> Read:
    names, problems = _find_in_archive(source, videos, language)
    owners = defaultdict(list)
    for video, name in names.items():
        owners[name].append(video)
    transcripts: dict[str, list[Segment]] = {}
    for name, file in members(source):
        if name in owners:
            try:
                transcripts |= dict.fromkeys(owners[name], read_transcript(Path(f"{source}/{name}"), file))
            except KgcapError as error:
                problems |= dict.fromkeys(owners[name], str(error))
    return transcripts, problems
