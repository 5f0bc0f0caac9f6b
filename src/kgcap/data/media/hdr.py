"""High dynamic range (ITU-R BT.2100) mapped to ordinary range.

PyAV's FFmpeg has no `zscale`, and its scaler spends seconds on a table for each video.
"""

from functools import cache

import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc
from numpy.typing import NDArray

TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)  # PQ and HLG
WHITE_NITS = 203  # paper white, by ITU-R BT.2408
HLG_PEAK_NITS = 1000
KNEE = 0.5  # light above this share of white is compressed, so that highlights keep their detail
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_FROM_BT2020 = [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
_FROM_P3 = [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]
_TO_BT709: dict[int, object] = {ColorPrimaries.BT709: np.eye(3), ColorPrimaries.SMPTE432: _FROM_P3}


def to_ordinary(rgb: NDArray[np.uint16], transfer: int, primaries: int) -> NDArray[np.uint8]:
    """(height, width, 3), from 16 bits to 8 bits of BT.709."""
    light = _light(transfer)[rgb]
    if transfer == ColorTrc.ARIB_STD_B67:  # HLG holds the scene's light, and leaves the rest to the display
        light *= (light @ _LUMINANCE)[..., None] ** 0.2 * (HLG_PEAK_NITS / WHITE_NITS)
    light = (light @ np.array(_TO_BT709.get(primaries, _FROM_BT2020), np.float32).T).clip(0)
    brightest = light.max(axis=-1, keepdims=True).clip(KNEE)
    light *= (1 - (1 - KNEE) ** 2 / (brightest + 1 - 2 * KNEE)) / brightest
    ordinary: NDArray[np.uint8] = (255 * light ** (1 / 2.4)).round().astype(np.uint8)
    return ordinary


@cache
def _light(transfer: int) -> NDArray[np.float32]:
    """The linear light of each code: as a share of white for PQ, and of the peak for HLG."""
    code = np.linspace(0, 1, 2**16)
    if transfer == ColorTrc.SMPTE2084:
        root = code ** (1 / 78.84375)
        share = ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        light = 10_000 / WHITE_NITS * share
    else:
        light = np.where(
            code <= 0.5, code**2 / 3, (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12
        )
    return np.asarray(light, np.float32)
