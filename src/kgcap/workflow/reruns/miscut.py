"""The videos whose text kgcap 0.1.0 cut into other words. A stray foreign word in English does not count."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from kgcap.evaluation.scoring.predictions import read_predictions
from kgcap.store.clips import read_clips
from kgcap.store.transcripts import read_transcripts
from kgcap.utils.scripts import is_not_latin, lacks_word_breaks, mostly
from kgcap.workflow.reruns.affected import Given

Texts = Iterator[tuple[str, str]]  # each after its video


def words(given: Given, output: Path) -> list[str]:
    return _videos_in(lacks_word_breaks, _captions(given), _speech(given))


def scores(given: Given, output: Path) -> list[str]:
    """At the paragraph level, every script but Latin lost its letters."""
    predictions = chain(*map(read_predictions, _files(given, "predictions")))
    written = ((own.video or own.id or "", own.caption) for own in predictions)
    return _videos_in(is_not_latin, _captions(given), written)


def _videos_in(script: Callable[[str], bool], *kinds: Texts) -> list[str]:
    pieces = defaultdict(list)
    for kind, texts in enumerate(kinds):
        for video, text in texts:
            pieces[video, kind].append(text)
    return sorted(
        {
            video
            for (video, _), own in pieces.items()
            if script(text := " ".join(own)) and mostly(script, text.split())
        }
    )


def _captions(given: Given) -> Texts:
    clips = chain(*map(read_clips, _files(given, "clips")))
    return ((clip.video, caption) for clip in clips for caption in clip.captions)


def _speech(given: Given) -> Texts:
    speech = read_transcripts(_files(given, "transcripts"))
    return ((video, segment.text) for video, segments in speech.items() for segment in segments)


def _files(given: Given, name: str) -> list[Path]:
    files = given["input"].get(name, [])
    return [path for path in map(Path, [files] if isinstance(files, str) else files) if path.exists()]
