"""Mismatches between the settings and the data, caught before any job starts."""

from collections.abc import Sequence
from itertools import islice

from kgcap.config.backends import BACKENDS
from kgcap.config.captioners import SPECS
from kgcap.config.schema import Dataset, Run
from kgcap.errors import KgcapError
from kgcap.store.clips import Clip
from kgcap.workflow.preflight.video_index import VideoIndex

NAMED = 5


def check_found(video_index: VideoIndex, key: str, strict: bool) -> None:
    found, not_found = video_index.found, video_index.not_found
    if not_found and (strict or not found):
        lines = "".join(f"\n    {video}: {why}" for video, why in islice(not_found.items(), NAMED))
        remedy = "set `dataset.on_bad_video: skip`" if found else f"correct `{key}`"
        raise KgcapError(
            f"{len(not_found)} of {len(not_found) + len(found)} annotated videos are not found in "
            f"{video_index.place}. Add them, or {remedy}.{lines}"
        )


def check_spelling(videos: VideoIndex) -> None:
    names: dict[str, str] = {}
    for video, files in videos.found.items():
        if files and names.setdefault(str(files[0]), video) != video:
            raise KgcapError(
                f"{names[str(files[0])]!r} and {video!r} in the annotations are both {files[0]}, which "
                "could land in two splits. Spell the video one way."
            )


def check_run(name: str, run: Run, dataset: Dataset, clips: Sequence[Clip]) -> None:
    splits = {clip.split for clip in clips}
    timed = any(clip.start is not None for clip in clips)
    if run.decoding.split == "holdout" and not dataset.holdout:
        raise KgcapError(f"The run {name} scores the split holdout. Set `dataset.holdout: true`.")
    if run.split.unseen and run.decoding.split != (kept := "test" if "test" in splits else "val"):
        raise KgcapError(
            f"With `split.unseen`, only the {kept} split keeps those words. Set `decoding.split: {kept}` "
            f"for the run {name}."
        )
    needed = {run.decoding.split, *["train"] * SPECS[run.captioner.backend].trains}
    if None not in splits and (missing := needed - splits - {"val", "holdout"}):
        raise KgcapError(
            f"The annotations have no {' or '.join(sorted(missing))} clips for the run {name}. Add some"
            + (", or set `decoding.split: val`." if missing == {"test"} else ".")
        )
    for section, features in ("appearance", run.appearance), ("motion", run.motion):
        if timed and "step" in BACKENDS[section][features.backend].options and not features.step:
            raise KgcapError(f"The clips have times. Set `{section}.step` to the seconds between two rows.")
    for section in "appearance", "regions":
        if timed and getattr(run, section).frames_per_video:
            raise KgcapError(
                f"`{section}.frames_per_video` thins whole videos, so a clip with a start and an end "
                "could get frames of another scene. Remove it, and lower `frames.fps` to save time."
            )


def list_missing(missing: Sequence[str]) -> str:
    return "Before the workflow can run:" + "".join(f"\n  - {line}" for line in missing)
