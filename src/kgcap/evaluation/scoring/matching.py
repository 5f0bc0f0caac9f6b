"""Which clip or video each prediction is for, and which references are then in play."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kgcap.errors import KgcapError
from kgcap.evaluation.scoring.predictions import Prediction
from kgcap.evaluation.scoring.references import ReferenceSet
from kgcap.evaluation.scoring.spelling import agreeing, respelt
from kgcap.store.clips import Clip

# Seconds by which a timestamp may differ from its clip's: annotated ends are cut to the video's duration.
TIME_TOLERANCE = 0.5


@dataclass(frozen=True)
class Match:
    caption: str
    video: str
    clip: Clip | None  # at the paragraph level, a prediction needs only a video
    order: tuple[float, int]  # its start time, and its place among those that start together
    span: tuple[float | None, float | None]  # its own, or else its clip's


@dataclass(frozen=True)
class Matching:
    matches: list[Match]
    references: list[list[Clip]]  # for each file, its captioned clips in the scored splits
    split: str | None
    notes: list[str]
    silent: frozenset[str] = frozenset()  # videos that the file lists without a sentence

    def only_videos(self, videos: Collection[str], note: str) -> "Matching":
        """As if the references had no others."""
        return replace(
            self,
            matches=[match for match in self.matches if match.video in videos],
            references=[[clip for clip in own if clip.video in videos] for own in self.references],
            notes=[*self.notes, note],
        )


def match_predictions(
    path: Path,
    predictions: Sequence[Prediction],
    sets: Sequence[ReferenceSet],
    level: str,
    split: str | None = None,
    ignore_unknown: bool = False,
) -> Matching:
    """Pair the predictions read from `path` with the references. Each one left out is an error or a note."""
    sets = agreeing(sets)
    predictions = respelt(predictions, sets)
    if level == "micro":
        _check_ids_agree(sets)
    index = _Index(sets)
    locate = index.find_clip if level == "micro" else index.find_video
    found = [locate(prediction, place) for place, prediction in enumerate(predictions)]
    matches = [match for match in found if match]
    notes = []
    if unknown := [prediction for prediction, match in zip(predictions, found, strict=True) if not match]:
        missing = f"{len(unknown)} of {len(found)} predictions are not in the references, such as "
        missing += _examples(map(_name, unknown))
        if not (ignore_unknown and matches):
            raise KgcapError(f"{path}: {missing}. {_remedy(unknown, index, bool(matches), level)}")
        notes.append(f"{missing}. They are not scored.")

    splits = {split} if split else {clip.split for match in matches for clip in index.clips_of(match)}
    references = _select(sets, splits, {match.video for match in matches}, split is None)
    ids = {clip.id for clips in references for clip in clips}
    kept: list[Match] = []
    outside: list[Match] = []
    for match in matches:
        (kept if any(clip.id in ids for clip in index.clips_of(match)) else outside).append(match)
    scope = f"split {split}" if split else "the references"
    if not kept:
        present = {clip.split for match in matches for clip in index.clips_of(match) if clip.captions}
        raise KgcapError(
            f"No prediction in {path} is for a captioned clip of {scope} in {_files(sets)}. Splits of the "
            f"predicted clips: {', '.join(sorted(filter(None, present))) or 'none stated'}. "
            "Choose one of those or no split, and references that have captions."
        )
    if outside:
        names = _examples(match.clip.id if match.clip else match.video for match in outside)
        notes.append(f"{len(outside)} predictions have no caption in {scope} and are not scored: {names}.")
    return Matching(kept, references, ", ".join(sorted(filter(None, splits))) or None, notes)


def covered(matchings: Sequence[Matching]) -> list[Matching]:
    """Each on the videos that have a prediction in all of them."""
    videos = set.intersection(*({match.video for match in own.matches} for own in matchings))
    said = "Only the videos that have a prediction" + " from every system" * (len(matchings) > 1)
    kept = []
    for own in matchings:
        left = len({clip.video for clips in own.references for clip in clips} - videos)
        kept.append(own.only_videos(videos, f"{said} are scored here; {left} are left out.") if left else own)
    return kept


class _Index:
    """The clips of all files by id and by video. Where two files share an id, the first one's counts."""

    def __init__(self, sets: Sequence[ReferenceSet]) -> None:
        self.clips: dict[str, Clip] = {}
        self.videos: dict[str, list[Clip]] = defaultdict(list)
        for clip in (clip for references in sets for clip in references.clips):
            if self.clips.setdefault(clip.id, clip) is clip:
                self.videos[clip.video].append(clip)
        self._places = {name: place for place, name in enumerate(self.clips)}
        self._taken: set[str] = set()

    def clips_of(self, match: Match) -> list[Clip]:
        return [match.clip] if match.clip else self.videos[match.video]

    def find_clip(self, prediction: Prediction, place: int) -> Match | None:
        clip = self.clips.get(prediction.id) if prediction.id else self._take_by_time(prediction)
        if clip is None:
            return None
        order = clip.start or 0.0, self._places[clip.id]
        return Match(prediction.caption, clip.video, clip, order, (clip.start, clip.end))

    def find_video(self, prediction: Prediction, place: int) -> Match | None:
        span = prediction.start, prediction.end
        if prediction.id in self.clips and (match := self.find_clip(prediction, place)):
            if prediction.start is None:
                return match
            return replace(match, order=(prediction.start, match.order[1]), span=span)
        video = prediction.video or prediction.id or ""
        stem, _, number = video.rpartition("#")
        if video not in self.videos and stem in self.clips and number.isdecimal() and len(number) < 10:
            video, place = stem, int(number)  # references that are whole paragraphs list no clips
        if video not in self.videos:
            return None
        return Match(prediction.caption, video, None, (prediction.start or 0.0, place), span)

    def _take_by_time(self, prediction: Prediction) -> Clip | None:
        free = [clip for clip in self.videos.get(prediction.video or "", ()) if clip.id not in self._taken]
        nearest = min(free, key=lambda clip: _gaps(clip, prediction), default=None)
        if nearest is None or _gaps(nearest, prediction)[0] > TIME_TOLERANCE:
            return None
        self._taken.add(nearest.id)
        return nearest


def _gaps(clip: Clip, prediction: Prediction) -> list[float]:
    """Return how far apart the starts are and the ends are, the larger first."""
    start = abs((clip.start or 0.0) - (prediction.start or 0.0))
    if clip.end is None or prediction.end is None:
        return [start, 0.0] if clip.end is None else [float("inf"), start]
    return sorted([start, abs(clip.end - prediction.end)], reverse=True)


def _select(
    sets: Sequence[ReferenceSet], splits: set[str | None] | set[str], videos: set[str], unnamed: bool
) -> list[list[Clip]]:
    """Keep the captioned clips of the splits. A file that names no split is one, if a video is predicted."""
    selected = []
    for references in sets:
        touched = unnamed and any(clip.split is None and clip.video in videos for clip in references.clips)
        selected.append(
            [c for c in references.clips if c.captions and (c.split in splits if c.split else touched)]
        )
    return selected


def _check_ids_agree(sets: Sequence[ReferenceSet]) -> None:
    firsts: dict[str, tuple[Path, Clip]] = {}
    for references in sets:
        for clip in references.clips:
            path, first = firsts.setdefault(clip.id, (references.path, clip))
            if (first.start, first.end) != (clip.start, clip.end):
                raise KgcapError(
                    f"{path} and {references.path} give different spans to the clip {clip.id}, so their "
                    "captions cannot be pooled clip by clip. Give one, or use --level paragraph or dense."
                )


def _remedy(unknown: Sequence[Prediction], index: _Index, some_match: bool, level: str) -> str:
    advice = f"The references have ids such as {_examples(index.clips)}. Give references with the same ids"
    if level == "micro" and any(index.find_video(prediction, 0) for prediction in unknown):
        advice += " and one prediction for each clip's span, or use --level paragraph or --level dense"
    return advice + (", or add --ignore-unknown to score the rest." if some_match else ".")


def _name(prediction: Prediction) -> str:
    span = "" if prediction.start is None else f" at {prediction.start}-{prediction.end} s"
    return prediction.id or f"{prediction.video}{span}"


def _examples(names: Iterable[str]) -> str:
    return ", ".join(f"{name!r:.80}" for name, _ in zip(names, range(3), strict=False))


def _files(sets: Sequence[ReferenceSet]) -> str:
    return ", ".join(str(references.path) for references in sets)
