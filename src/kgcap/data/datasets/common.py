"""What the readers share: split names, and the two ways in which captions become clips."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from kgcap.errors import KgcapError
from kgcap.store.clips import Clip

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev", "development"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def parse_split(text: str | None, place: str) -> str | None:
    name = (text or "").strip().lower()
    if name and name not in _SPLITS:
        raise KgcapError(
            f"{place}: {text!r} is not a split. Write train, val or test; "
            "if it is part of a caption, put the caption in double quotes."
        )
    return _SPLITS.get(name)


def whole_videos(
    captions: Iterable[tuple[str, str | None]],
    problems: list[str],
    splits: Mapping[str, str | None] | None = None,
) -> list[Clip]:
    """One clip for each video of the (video, caption) pairs."""
    by_video: dict[str, list[str]] = defaultdict(list)
    for video, caption in captions:
        if caption := (caption or "").strip():
            by_video[video].append(caption)
        else:
            problems.append(f"{video}: an empty caption is left out")
    splits = splits or {}
    return [
        Clip(video, video, None, None, splits.get(video), tuple(kept)) for video, kept in by_video.items()
    ]


def numbered_spans(
    video: str,
    duration: float | None,
    split: str | None,
    spans: Iterable[tuple[tuple[float, float], str | None]],
    problems: list[str],
) -> list[Clip]:
    """One clip for each ((start, end), caption), named by its position. Odd spans are kept and reported."""
    clips, seen = [], set()
    for position, ((start, end), caption) in enumerate(spans):
        name, span = f"{video}#{position}", f"the span {start:g}-{end:g}"
        if end <= start:
            problems.append(f"{name}: {span} is {'empty' if end == start else 'reversed'}")
        elif start < 0 or (duration and start >= duration):
            problems.append(f"{name}: {span} starts outside the video")
        elif (start, end) in seen:
            problems.append(f"{name}: {span} is repeated")
        seen.add((start, end))
        if duration and start < duration < end:
            end = duration
        if caption:
            clips.append(Clip(name, video, start, end, split, (caption,)))
        else:
            problems.append(f"{name}: no caption, so the clip is left out")
    return clips
