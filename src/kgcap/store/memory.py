"""Captions with their vectors, and the memory that is made of them."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import h5py
import numpy as np
from numpy.typing import NDArray

from kgcap.store.arrays import TEXT, create_arrays, open_arrays
from kgcap.store.clips import Clip
from kgcap.store.files import Settings

Array = NDArray[Any]
SHOWN = 5
WEIGHT_TEMPERATURE = 0.07


class Texts(NamedTuple):
    """Each has a row for each caption."""

    captions: Array
    videos: Array  # empty for a plain line
    clips: Array  # a number that the captions of one clip share
    vectors: Array  # of length 1

    @classmethod
    def of(cls, clips: Sequence[Clip], embed: Callable[[list[str]], Array]) -> Self:
        captions = [caption for clip in clips for caption in clip.captions]
        numbers = np.repeat(np.arange(len(clips)), [len(clip.captions) for clip in clips])
        videos = np.array([clip.video for clip in clips], object)[numbers]
        return cls(np.array(captions, object), videos, numbers, embed(captions))


class Bank(NamedTuple):
    """All that retrieval needs, for a stored clip or a new video."""

    texts: Texts  # the training captions, then the added ones
    own: int  # how many are training captions
    usual: Array  # the training clips' mean feature
    centre: Array  # the mean summary of the training clips


class Recalled(NamedTuple):
    """What the memory gives for a clip."""

    captions: Array  # the nearest first
    nearness: Array
    summary: Array  # of all captions' vectors, weighted by nearness

    def weights(self) -> Array:
        """Of the captions, by nearness. They add up to 1."""
        weights = np.exp(self.nearness / WEIGHT_TEMPERATURE)
        return weights / weights.sum()

    def nearest(self) -> dict[str, float]:
        """A few to show, with their nearness. A caption that several clips have counts once."""
        distinct: dict[str, float] = {}
        for caption, nearness in zip(self.captions, self.nearness.tolist(), strict=True):
            distinct.setdefault(caption, nearness)
        return dict(islice(distinct.items(), SHOWN))


def write_texts(path: Path, settings: Settings, texts: Texts) -> None:
    with create_arrays(path, "added_text", settings) as file:
        _put(file, texts._asdict())


def read_texts(path: Path) -> Texts:
    with open_arrays(path, "added_text") as file:
        return Texts(*(_get(file, name) for name in Texts._fields))


def write_memory(path: Path, settings: Settings, bank: Bank, recalled: Mapping[str, Recalled]) -> None:
    """`recalled` is by clip."""
    with create_arrays(path, "memory", settings) as file:
        _put(file, {**bank.texts._asdict(), "usual": bank.usual, "centre": bank.centre})
        file.attrs["own"] = bank.own
        found, row_of = list(recalled.values()), {text: row for row, text in enumerate(bank.texts.captions)}
        _put(
            file.create_group("recalled"),
            {
                "ids": np.array(list(recalled), object),
                "ends": np.cumsum([len(each.captions) for each in found]),
                "rows": np.array([row_of[caption] for each in found for caption in each.captions], np.int32),
                "nearness": np.concatenate([each.nearness for each in found]),
                "summaries": np.stack([each.summary for each in found]),
            },
        )


def read_bank(path: Path) -> Bank:
    with open_arrays(path, "memory") as file:
        texts = Texts(*(_get(file, name) for name in Texts._fields))
        return Bank(texts, int(file.attrs["own"]), _get(file, "usual"), _get(file, "centre"))


def read_recalled(path: Path) -> dict[str, Recalled]:
    with open_arrays(path, "memory") as file:
        held = {name: _get(file["recalled"], name) for name in file["recalled"]}
        held["captions"] = _get(file, "captions")[held["rows"]]
    captions, nearness = (np.split(held[name], held["ends"][:-1]) for name in ("captions", "nearness"))
    found = zip(held["ids"], captions, nearness, held["summaries"], strict=True)
    return {clip: Recalled(*parts) for clip, *parts in found}


def count_added(path: Path) -> int:
    with open_arrays(path, "memory") as file:
        return len(file["captions"]) - int(file.attrs["own"])


def _put(file: h5py.Group, arrays: Mapping[str, Array]) -> None:
    for name, array in arrays.items():
        file.create_dataset(name, data=array, dtype=TEXT if array.dtype == object else None)


def _get(file: h5py.Group, name: str) -> Array:
    return (file[name].asstr() if file[name].dtype == object else file[name])[:]
