"""Prediction files: COCO results, ActivityNet results, or a plain mapping from id to caption."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Strict, TypeAdapter, ValidationError

from kgcap.data.datasets.paragraphs import Captions
from kgcap.data.datasets.readers import check_length
from kgcap.data.datasets.sources import Name, first_mismatch, load_json
from kgcap.errors import KgcapError
from kgcap.store.files import FORMAT_VERSION, HEADER_KEY

T = TypeVar("T")
_Text = Annotated[str, Strict()]

SHAPES = (
    '[{"image_id": ID, "caption": TEXT}, ...], {ID: TEXT, ...}, {ID: [TEXT], ...} or '
    '{"results": {VIDEO: [{"sentence": TEXT, "timestamp": [START, END]}, ...]}}'
)


@dataclass(frozen=True)
class Prediction:
    """A caption for the clip with this id or, without an id, for this span of this video."""

    caption: str
    id: str | None = None
    video: str | None = None
    start: float | None = None
    end: float | None = None


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class _CocoResult(_Entry):
    image_id: Name
    caption: _Text
    video: Name | None = None
    start: float | None = None
    end: float | None = None


class _Sentence(_Entry):
    sentence: _Text
    timestamp: tuple[float | None, float | None] | None = None


class _ActivityNetResults(_Entry):
    results: dict[str, list[_Sentence]]


def read_predictions(path: Path) -> list[Prediction]:
    return parse_predictions(path, load_json(path))


def silent_videos(content: Any) -> list[str]:
    """Those that ActivityNet results list without a sentence."""
    results = content.get("results") if isinstance(content, dict) else None
    return [video.strip() for video, own in results.items() if not own] if isinstance(results, dict) else []


def parse_predictions(path: Path, content: Any) -> list[Prediction]:
    """`path` is the name that messages give to the content."""
    _check_version(path, content)
    if isinstance(content, list):
        entries = _parse(path, list[_CocoResult], content)
        predictions = [Prediction(e.caption, e.image_id, e.video, e.start, e.end) for e in entries]
    elif isinstance(content, dict) and not isinstance(content.get("results", ""), str):
        predictions = [
            Prediction(entry.sentence, None, video.strip(), *(entry.timestamp or ()))
            for video, entries in _parse(path, _ActivityNetResults, content).results.items()
            for entry in entries
        ]
    else:
        captions = _parse(path, dict[str, Captions], content).items()
        predictions = [Prediction(text, name.strip()) for name, texts in captions for text in texts or [""]]
    if not predictions:
        raise KgcapError(f"{path} holds no predictions. Give a file of {SHAPES}.")
    name, count = Counter(p.id or place for place, p in enumerate(predictions)).most_common(1)[0]
    if count > 1:
        raise KgcapError(
            f"{path} has {count} predictions for {name!r}. Keep one for each clip, "
            "and name the predictions before the references."
        )
    for prediction in predictions:
        check_length(path, prediction.id or prediction.video or "", [prediction.caption])
    return predictions


def _check_version(path: Path, content: Any) -> None:
    """Look at the version before the shape, which a later release may have changed."""
    holders = [content.get(HEADER_KEY)] if isinstance(content, dict) else content
    for holder in holders if isinstance(holders, list) else ():
        version = holder.get("format_version") if isinstance(holder, dict) else None
        if version is not None and _parse(path, int, version) > FORMAT_VERSION:
            raise KgcapError(
                f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade kgcap."
            )


def _parse(path: Path, shape: type[T], content: Any) -> T:
    try:
        return TypeAdapter(shape).validate_python(content)
    except ValidationError as error:
        raise KgcapError(
            f"{path} is not a predictions file {first_mismatch(error)}. "
            f"Predictions come before the references, as {SHAPES}."
        ) from error
