"""The stage that embeds the captions which a user adds to the memory. It does not depend on the clips."""

import logging
from pathlib import Path

from kgcap.config.backends import load_backend
from kgcap.config.schema import Memory
from kgcap.data.datasets import msvd, table
from kgcap.data.datasets.readers import read_annotations
from kgcap.data.datasets.sources import Source
from kgcap.data.delimited import read_lines
from kgcap.data.words import split_words
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip
from kgcap.store.memory import Texts, write_texts

log = logging.getLogger(__name__)


def read_added(path: Path) -> list[Clip]:
    """Each line of a text file, or the clips of annotations that are not held out there."""
    source = Source(path)  # which refuses a file that is too large
    if path.suffix.lower() == ".txt" and not (msvd.recognises(source) or table.recognises(source)):
        clips = [Clip("", "", None, None, None, (" ".join(line.split()),)) for line in read_lines(path)]
    else:
        clips = [clip for clip in read_annotations(source).clips if clip.split in (None, "train")]
    if not (clips := [clip for clip in clips if any(map(split_words, clip.captions))]):
        raise KgcapError(f"{path} holds no training caption. Correct `memory.source`.")
    return clips


def embed_added_text(settings: Memory, output: Path) -> None:
    assert settings.source
    clips = read_added(Path(settings.source))
    log.info("embedding %d captions", sum(len(clip.captions) for clip in clips))
    write_texts(output, settings.model_dump(), Texts.of(clips, load_backend("memory", settings)))
