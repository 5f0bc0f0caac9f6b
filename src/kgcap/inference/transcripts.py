"""New videos' speech from the user's own files, in place of recognition."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from kgcap.config.schema import Speech
from kgcap.data.importers import transcripts
from kgcap.data.importers.subtitle_track import read_track
from kgcap.data.importers.transcript_names import TIMED
from kgcap.errors import KgcapError
from kgcap.store.status import read_status
from kgcap.store.transcripts import Segment, read_transcripts

Given = list[Segment] | str  # a video's speech, or why it has none


def given_speech(videos: Sequence[Path], source: Path, language: str) -> dict[Path, Given]:
    """`source` is one video's transcript or the video itself, or anything that `speech.source` takes."""
    if not source.exists():
        raise KgcapError(f"{source} does not exist. Give a subtitle file, or a folder of them.")
    if source.is_file() and (source.suffix[1:].lower() in (*TIMED, "txt") or transcripts.is_video(source)):
        if len(videos) > 1:
            raise KgcapError(f"{source} is one video's speech. For several, give a folder.")
        return dict.fromkeys(videos, transcripts.read_file(source, language))

    settings, names = Speech(backend="files", source=str(source), language=language), _names(videos)
    found, reasons = transcripts.find("transcripts", settings, sorted(set().union(*names.values())))
    chosen = {video: next((name for name in own if name in found), own[-1]) for video, own in names.items()}
    with TemporaryDirectory() as folder:
        stored, status = Path(folder, "speech"), Path(folder, "status")
        files = {name: found[name] for name in chosen.values() if name in found}
        transcripts.import_shard("transcripts", settings, files, False, stored, status)
        speech, problems = read_transcripts([stored]), read_status([status]).problems
    given: dict[Path, Given] = {video: problems.get(name) or speech[name] for video, name in chosen.items()}
    for video, name in chosen.items():
        if name in found and not (name in problems and transcripts.is_video(found[name][0])):
            continue
        several = reasons.get(name, "").startswith("ambiguous")
        given[video] = (
            f"{source} has {'several transcripts' if several else 'no transcript'} for {name}. "
            f"Give it one, as {Path(name).with_suffix('.srt')} or {Path(name).stem}.{language}.vtt."
        )
        if not several:
            with suppress(KgcapError):
                given[video] = read_track(video, language)
    return given


def _names(videos: Sequence[Path]) -> dict[Path, list[str]]:
    """The ends of each video's path, longest first, down to the shortest that no other folder's video has."""
    ends = {}
    for video in videos:
        parts = video.absolute().parts[1:]
        ends[video] = [Path(*parts[first:]) for first in range(len(parts))]
    places = {(own[0].parent, end.with_suffix("")) for own in ends.values() for end in own}
    folders = Counter(end for _, end in places)
    return {
        video: [str(end) for end in own if folders[end.with_suffix("")] == 1 or end is own[0]]
        for video, own in ends.items()
    }
