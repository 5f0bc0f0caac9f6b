"""Sampled frames as JPEG, one HDF5 file for each shard."""

from collections.abc import Iterable, Iterator
from io import BytesIO

import h5py
import numpy as np
from PIL import Image


def append_frames(
    group: h5py.Group, pictures: Iterable[Image.Image], fps: float, quality: int, full_colour: bool = False
) -> None:
    append_jpegs(group, pictures, quality, full_colour)
    group["times"] = np.arange(len(group["jpeg"])) / fps


def append_jpegs(
    group: h5py.Group, pictures: Iterable[Image.Image], quality: int, full_colour: bool = False
) -> None:
    jpeg = group.create_dataset("jpeg", (0,), h5py.vlen_dtype(np.uint8), maxshape=(None,), chunks=(64,))
    for step, picture in enumerate(pictures):
        encoded = BytesIO()
        picture.save(encoded, "JPEG", quality=quality, subsampling="4:4:4" if full_colour else "4:2:0")
        jpeg.resize((step + 1,))
        jpeg[step] = np.frombuffer(encoded.getbuffer(), np.uint8)


def read_picture(jpeg: h5py.Dataset, row: int) -> Image.Image:
    return Image.open(BytesIO(jpeg[row].tobytes()))


def frame_batches(group: h5py.Group, steps: Iterable[int], size: int) -> Iterator[list[Image.Image]]:
    """The frames at `steps`, at most `size` at a time. The frames of a batch have the same dimensions."""
    jpeg = group["jpeg"]
    batch: list[Image.Image] = []
    for step in steps:
        picture = read_picture(jpeg, step)
        if batch and (len(batch) == size or picture.size != batch[0].size):
            yield batch
            batch = []
        batch.append(picture)
    if batch:
        yield batch
