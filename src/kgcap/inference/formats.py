"""Captions as text, JSON, SRT and WebVTT. Each yields its pieces as the captions come."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from kgcap.inference.caption import Caption
from kgcap.store.files import FORMAT_VERSION
from kgcap.store.predictions import Word

Results = Iterable[tuple[Path, Caption]]


def as_text(results: Results, explain: bool) -> Iterator[str]:
    for video, clip in results:
        yield f"{one_line(str(video))}\t{_clock(clip.start)}\t{_clock(clip.end)}\t{one_line(clip.caption)}\n"
        yield from (f"    {line}\n" for line in _reasons(clip) if explain)


def as_json(results: Results, explain: bool) -> Iterator[str]:
    opening = "["
    for video, clip in results:
        entry = {"video": str(video), "start": clip.start, "end": clip.end, "caption": clip.caption}
        entry |= (_explained(clip) if explain else {}) | {"format_version": FORMAT_VERSION}
        yield f"{opening}\n{json.dumps(entry)}"
        opening = ","
    yield "[]\n" if opening == "[" else "\n]\n"


def as_srt(results: Results, explain: bool) -> Iterator[str]:
    for number, (_, clip) in enumerate(results, 1):
        times = " --> ".join(_clock(time).replace(".", ",") for time in (clip.start, clip.end))
        # SRT has no escapes. An invisible character keeps a tag, an arrow or a time from being read as one.
        text = re.sub(r"[<{\\]|--(?=>)|(?<=\d):(?=\d)", "\\g<0>\N{WORD JOINER}", _cue(clip, explain))
        yield f"{number}\n{times}\n{text}\n\n"


def as_vtt(results: Results, explain: bool) -> Iterator[str]:
    yield f"WEBVTT\n\nNOTE kgcap format_version {FORMAT_VERSION}\n\n"
    for _, clip in results:
        text = html.escape(_cue(clip, explain), quote=False)
        yield f"{_clock(clip.start)} --> {_clock(clip.end)}\n{text}\n\n"


WRITERS = {"text": as_text, "json": as_json, "srt": as_srt, "vtt": as_vtt}


def one_line(text: str) -> str:
    """Line breaks, tabs and a terminal's control characters are spelt out."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", lambda found: ascii(found[0])[1:-1], text)


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02d}:{minutes % 60:02d}:{milliseconds / 1000:06.3f}"


def _cue(clip: Caption, explain: bool) -> str:
    return "\n".join([one_line(clip.caption), *(_reasons(clip) if explain else [])])


def _explained(clip: Caption) -> dict[str, Any]:
    parts = {name: getattr(clip, name) for name in ("objects", "speech", "triples", "concepts", "memory")}
    parts["triples"] = clip.triples and [triple._asdict() for triple in clip.triples]
    parts["words"] = clip.words and [word._asdict() for word in clip.words]
    return {name: part for name, part in parts.items() if part is not None}


def _reasons(clip: Caption) -> Iterator[str]:
    for name, part in _explained(clip).items():
        if name == "words":
            yield from (one_line(_grounds(word)) for word in clip.words or [])
            continue
        if name == "triples":
            part = "; ".join("{head} {relation} {tail}".format_map(triple) for triple in part)
        elif name != "speech":
            part = ("; " if name == "memory" else ", ").join(
                f"{text} {score:.2f}" for text, score in part.items()
            )
        yield one_line(f"{name}: {part or 'none'}")


def _grounds(word: Word) -> str:
    source = ": ".join(filter(None, [word.source, word.detail]))
    return f'"{word.word}" {word.probability:.2f}' + f" from {source}" * bool(source)
