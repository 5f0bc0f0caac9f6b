"""Gathering stored rows into the arrays of a batch."""

from collections.abc import Sequence
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def stack_padded(arrays: Sequence[Array]) -> Array:
    """Stack arrays, with zeros up to the largest of each dimension."""
    shape = [max(sizes) for sizes in zip(*(array.shape for array in arrays), strict=True)]
    stacked = np.zeros((len(arrays), *shape), arrays[0].dtype)
    for row, array in zip(stacked, arrays, strict=True):
        row[tuple(slice(size) for size in array.shape)] = array
    return stacked


def id_rows(rows: Sequence[Sequence[int]]) -> Array:
    longest = max(map(len, rows), default=0)
    return np.array([[*row, *[0] * (longest - len(row))] for row in rows], np.int64).reshape(
        len(rows), longest
    )


def read_rows(dataset: h5py.Dataset, rows: Array) -> Array:
    """Sorted rows of a dataset. One slice is much quicker than HDF5's own selection."""
    first, last = (rows[0], rows[-1]) if len(rows) else (0, -1)
    return dataset[first : last + 1][rows - first]


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
