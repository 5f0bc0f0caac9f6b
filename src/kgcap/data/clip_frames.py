"""A clip's dense frames as pictures, and the square of them that a backbone reads."""

from collections.abc import Sequence

import h5py
import numpy as np
from PIL import Image

from kgcap.data.arrays import Array, read_rows
from kgcap.store.frames import read_picture
from kgcap.store.spans import span_index

CENTRE = (0.5, 0.5)


def dense_pictures(group: h5py.Group, start: float | None, end: float | None) -> list[Image.Image]:
    """A picture that repeats is the same object each time, so it is decoded once."""
    rows, places = np.unique(group["rows"][span_index(group, start, end)], return_inverse=True)
    jpegs = read_rows(group["jpeg"], rows)
    pictures = [read_picture(jpegs, row) for row in range(len(rows))]
    return [pictures[place] for place in places]


def crop(pictures: Sequence[Image.Image], size: int, place: Sequence[float]) -> Array:
    """The same square of each picture. `place` says how far across and down it lies, from 0 up to 1."""
    squares = []
    for picture in pictures:
        left, top = (int(share * (side - size + 1)) for share, side in zip(place, picture.size, strict=True))
        squares.append(np.asarray(picture.crop((left, top, left + size, top + size))))
    return np.stack(squares)
