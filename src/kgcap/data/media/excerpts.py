"""The stretches of a long video that a few segments need, so that the rest is not decoded."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from kgcap.data.media.container import BadVideo, open_video, origin
from kgcap.data.media.streams import main_pictures, stated_end
from kgcap.store.spans import Span

INDEXED = ("mp4", "matroska")  # whose index and stated length can be trusted
SHORTEST_VIDEO = 300  # seconds; a shorter one is read whole, exactly as the workflow reads it
LEAST_GAP = 20  # seconds; decoding a shorter gap costs less than a jump

Stretch = tuple[float, float]


def excerpted_length(path: Path, spans: Sequence[Span]) -> float:
    """The video's stated length if it pays to jump to these spans, and else 0."""
    with suppress(BadVideo), open_video(path) as container:  # the usual reader names any fault
        if {*container.format.name.split(",")} & {*INDEXED} and (stream := main_pictures(container)):
            length = stated_end(container, stream)
            needed = sum(end - start for start, end in stretches(spans, LEAST_GAP / 2, length))
            return length if length >= SHORTEST_VIDEO and needed < length / 2 else 0
    return 0


def stretches(spans: Sequence[Span], margin: float, length: float) -> list[Stretch]:
    """In order, with the margin on both sides, and joined where they are close."""
    joined: list[Stretch] = []
    for start, end in sorted((start or 0, math.inf if end is None else end) for start, end in spans):
        first, last = max(start - margin, 0), min(end + margin, length)
        if joined and first < joined[-1][1] + LEAST_GAP:
            first, last = joined[-1][0], max(last, joined.pop()[1])
        joined += [(first, last)] * (first < last)
    return joined


def jump(container: InputContainer, stream: Any, seconds: float) -> None:
    """To a key frame before that time or, if the file's index does not lead to one, to its start."""
    if seconds > 1:
        zero = origin(container)
        container.seek(target := round((zero + seconds - 1) * av.time_base))
        keys = (packet for packet in container.demux(stream) if packet.is_keyframe)
        first = next((own.pts and own.pts * own.time_base - zero for own in keys), None)
        container.seek(target if first is not None and first <= seconds else round(zero * av.time_base))
