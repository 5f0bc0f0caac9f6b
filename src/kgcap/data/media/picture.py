"""A decoded frame as a player shows it: with square pixels, in ordinary colours and upright."""

import math
import struct
from typing import Any

import av
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import Colorspace, VideoReformatter
from PIL import Image

from kgcap.data.media import hdr
from kgcap.data.media.container import BadVideo

MAX_SIDE = 8192
# Colour matrices, by their numbers in ITU-T H.273. The scaler refuses all others.
SCALER_MATRICES = (0, 1, 2, 4, 5, 6, 7, 9)
_BT2020_CONSTANT_LUMINANCE = 10


def check_sides(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise BadVideo(f"is larger than the limit of {MAX_SIDE} pixels a side. Scale it down.")


def show(frame: av.VideoFrame, pixel_aspect: float, short_side: int, scaler: VideoReformatter) -> Image.Image:
    """Scaled down to `short_side`, and never up."""
    width, height = frame.width * pixel_aspect, frame.height
    scale = min(1.0, short_side / min(width, height), MAX_SIDE / width)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    is_hdr, matrix = frame.color_trc in hdr.TRANSFERS, _stand_in(frame.colorspace)
    format = "rgb48le" if is_hdr else "rgb24"
    rgb: Any = scaler.reformat(frame, *size, format, matrix, matrix, "AREA", threads=1).to_ndarray()
    picture = Image.fromarray(hdr.to_ordinary(rgb, frame.color_trc, frame.color_primaries) if is_hdr else rgb)
    mirrored, degrees = orientation(frame)
    if mirrored:
        picture = picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    return picture.rotate(degrees, Image.Resampling.BILINEAR, expand=degrees % 90 == 0)


def orientation(frame: av.VideoFrame) -> tuple[bool, int]:
    """The display matrix: whether it swaps top and bottom, and how far it then turns counterclockwise."""
    # `frame.side_data` would make a cycle, and keep the frame in memory until the next collection.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return False, 0
    a, b, _, c, d = struct.unpack_from("5i", matrix)
    return a * d < b * c, round(-math.degrees(math.atan2(b, a)))


def _stand_in(matrix: int) -> Colorspace | None:
    """For a matrix that the scaler refuses, the one that `ffmpeg` 5 takes. Such a tag is mostly a mistake."""
    if matrix in SCALER_MATRICES:
        return None
    return Colorspace.BT2020 if matrix == _BT2020_CONSTANT_LUMINANCE else Colorspace.ITU601
