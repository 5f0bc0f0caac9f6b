"""Giving clips the splits that their annotations leave open."""

import hashlib
from collections.abc import Sequence

from kgcap.errors import KgcapError
from kgcap.store.clips import Clip


def assign_splits(clips: Sequence[Clip], val_share: float, test_share: float, seed: int) -> list[Clip]:
    """Split by video if no clip has a split, or hold out training videos if none is for validation."""
    present = {clip.split for clip in clips}
    if present == {None}:
        source, shares = None, {"test": test_share, "val": val_share}
    elif None in present:
        blank = [clip.id for clip in clips if clip.split is None]
        raise KgcapError(
            f"{len(blank)} of {len(clips)} clips have no split, such as {blank[0]}. "
            "Give a split to every clip, or to none."
        )
    elif "train" in present and "val" not in present:
        source, shares = "train", {"val": val_share}
    else:
        return list(clips)
    chosen = _divide({clip.video for clip in clips if clip.split == source}, shares, seed)
    return [clip.in_split(chosen[clip.video]) if clip.split == source else clip for clip in clips]


def hold_out(clips: Sequence[Clip], share: float, seed: int) -> list[Clip]:
    """Set training videos aside for choosing a checkpoint, where the validation split is the one reported."""
    chosen = _divide({clip.video for clip in clips if clip.split == "train"}, {"holdout": share}, seed)
    return [clip.in_split(chosen[clip.video]) if clip.split == "train" else clip for clip in clips]


def thin_out(clips: Sequence[Clip], count: int, seed: int) -> list[Clip]:
    """Keep `count` training videos. A larger count keeps those of a smaller one."""
    kept = set(by_hash({clip.video for clip in clips if clip.split == "train"}, seed)[:count])
    return [clip for clip in clips if clip.split != "train" or clip.video in kept]


def by_hash(videos: set[str], seed: int) -> list[str]:
    return sorted(videos, key=lambda video: hashlib.sha256(f"{seed}:{video}".encode()).digest())


def _divide(videos: set[str], shares: dict[str, float], seed: int) -> dict[str, str]:
    """Deal the videos out in the order of their hashes, so that a new video moves few others."""
    if min(shares.values()) < 0 or sum(shares.values()) >= 1:
        keys = " and ".join(f"dataset.{split}_share ({share})" for split, share in shares.items())
        raise KgcapError(f"Set {keys} to at least 0, and to less than 1 in all.")
    if len(videos) <= len(shares):
        raise KgcapError(
            f"{len(videos)} video(s) cannot be divided into train, {', '.join(shares)}. "
            f"Give at least {len(shares) + 1}, or give the clips their splits yourself."
        )
    labels: list[str] = []
    for position, (split, share) in enumerate(shares.items()):
        room = len(videos) - len(labels) - (len(shares) - position)  # leaves one for each later split
        labels += [split] * min(max(round(share * len(videos)), 1), room)
    labels += ["train"] * (len(videos) - len(labels))
    return dict(zip(by_hash(videos, seed), labels, strict=True))
