"""Objects without a detector: the nouns that are spoken. This is kgcap's addition, and in neither paper."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from textblob.en import parse

from kgcap.config.keys import keyed
from kgcap.config.schema import Regions
from kgcap.data.alignment import timed_words
from kgcap.data.function_words import FUNCTION_WORDS
from kgcap.data.words import split_words
from kgcap.store.arrays import TEXT, create_arrays, group_name
from kgcap.store.status import read_status
from kgcap.store.transcripts import Segment, read_transcripts
from kgcap.utils.progress import progress

_split = lru_cache(2**16)(split_words)


def spoken_nouns(segments: Sequence[Segment]) -> list[tuple[float, str]]:
    """Each noun with the time at which the transcript tokens place it, in order of time."""
    return sorted(_nouns(segments), key=lambda noun: noun[0])


def _nouns(segments: Sequence[Segment]) -> Iterator[tuple[float, str]]:
    for segment in segments:
        said = [(time, word) for time, text in timed_words(segment) for word in _split(text)]
        if not said:
            continue
        # One tag for each of our words: with its own tokenizer, the tagger would cut them anew.
        (tagged,) = parse(" ".join(word for _, word in said), tokenize=False, chunks=False).split()
        for (time, word), (_, tag) in zip(said, tagged, strict=True):
            if tag.startswith("NN") and len(word) > 1 and word.isalpha() and word not in FUNCTION_WORDS:
                yield time, word


def write_spoken_objects(transcripts: Path, status: Path, settings: Regions, output: Path) -> None:
    """Each noun is a frame with one region, which has a label and no picture."""
    speech = read_transcripts([transcripts])
    with create_arrays(output, "regions", keyed("regions", settings.model_dump())) as file:
        for video in progress(read_status([status]).seconds, "videos"):
            nouns = spoken_nouns(speech[video])
            group = file.create_group(group_name(video))
            group.attrs.update(duration=np.inf, events=True)
            group["times"] = np.array([time for time, _ in nouns], np.float64)
            group["frame"] = np.arange(len(nouns))
            group.create_dataset("labels", data=[word for _, word in nouns], dtype=TEXT)
            group["features"] = np.zeros((len(nouns), 0), np.float32)
            group["boxes"] = np.full((len(nouns), 4), np.nan, np.float32)
            group["scores"] = np.ones(len(nouns), np.float32)
