"""Subtitle files, by pysubs2. It would take a damaged cue or a comment for speech, so those go first."""

import re
from io import StringIO
from pathlib import Path
from typing import Any

from pysubs2 import Pysubs2Error, SSAFile
from pysubs2.formats.subrip import SubripFormat

from kgcap.data.delimited import line_error, parse_seconds
from kgcap.data.importers.cues import Cue, from_substation, leave_out, well_timed
from kgcap.errors import KgcapError

_TIME = r"((?:\d{1,3}:[0-5]?\d|\d\d?):[0-5]\d(?:[.,]\d{1,6})?)"
TIMING = re.compile(rf"^{_TIME} ?--> ?{_TIME}(?: [A-Za-z]\w*:\S+)*$", re.MULTILINE)
_MEANT_AS_TIMING = re.compile(r"-?\d.*-->|-->|\d+:\d\d[:.,]\d+[.,]\d|\d\d:\d\d:|\d\d:\d\d\.\d{3}")
_REVERSED = "0:01 --> 0:00"
_ASIDE_OR_NAME = re.compile(
    r"(?<=\n\n)(?:(?:(?:NOTE|WEBVTT)(?: .*)?|STYLE|REGION)\n(?:(?!\d.*-->).+\n)*|(?!.*-->).+\n(?=\d.*-->))"
)
_NUMBER_ALONE = re.compile(r"^(?!.*-->).+\n\n+(\d+)\n(?!\n*\S+ ?-->)", re.MULTILINE)
_CUE_START = re.compile(r"^(?:\d+\n|(?<=\n\n)\d+\n+)?(\d\S* ?-->)", re.MULTILINE)
_SCRIPT_INFO = re.compile(r"(?:(?:;.*)?\n)*+\[script info\]", re.IGNORECASE)
_EVENT_FORMAT = re.compile(r"^\[events\]\n+format:(.*)", re.IGNORECASE | re.MULTILINE)
_EVENT_FIELDS = re.compile(r"\w+,start,end,(?:\w+,){6}text")  # pysubs2 takes these for granted


class _Cues(SubripFormat):
    """SRT and WebVTT alike. The times of single words, in YouTube's lines, begin no cue."""

    TIMESTAMP = re.compile(rf"(?:^(?=\S+ ?-->)|--> ?){_TIME}")

    @staticmethod
    def timestamp_to_ms(groups: Any) -> int:
        return round(1000 * parse_seconds(groups))


def read_subtitles(path: Path, text: str) -> list[Cue]:
    """SRT, WebVTT or SubStation, with single spaces and no space at the end of a line."""
    first = text.lstrip().partition("\n")[0]
    if _SCRIPT_INFO.match(text):
        return _substation(path, text)
    if not first and path.suffix.lower() in (".vtt", ".ass", ".ssa"):  # only SRT is empty without speech
        raise KgcapError(f"{path} is empty. Download it again or, if there is no speech, name it .srt.")
    if webvtt := first.startswith("WEBVTT"):
        text = _ASIDE_OR_NAME.sub(lambda block: "\n" * block[0].count("\n"), text + "\n")
    # pysubs2 takes any cue's last line of digits for the next cue's number, so each is given one.
    numbered = _CUE_START.sub(r"\n0\n\1", _checked(path, text)) + "\n\n0"
    events = SSAFile()
    _Cues.from_file(events, StringIO(re.sub("\n\n+", "\n\n", numbered)), "srt", keep_html_tags=True)
    if first and not events and not webvtt:
        raise KgcapError(
            f"{path} starts with {first!r:.80} and has no line like 00:00:01,000 --> 00:00:02,500. "
            "Give SRT or WebVTT, or end its name in .txt if it is plain text."
        )
    return [
        Cue(event.start / 1000, event.end / 1000, event.text.replace("\\N", "\n"))
        for event in events
        if event.duration >= 0
    ]


def _checked(path: Path, text: str) -> str:
    """The same lines, but that a cue whose times cannot be read ends before it starts."""
    lines, faults, sound = text.split("\n"), [], 0
    for index, line in enumerate(lines):
        if (times := TIMING.match(line)) and parse_seconds(times[1]) <= parse_seconds(times[2]):
            sound += 1
        elif times or _MEANT_AS_TIMING.match(line):
            fault = "ends before it starts" if times else "is not like 00:00:01.000 --> 00:00:02.500"
            faults.append(f"line {index + 1}: {line!r:.80} {fault}")
            lines[index] = _REVERSED
    text = "\n".join(lines) + "\n"
    if alone := _NUMBER_ALONE.search(text, max(text.find("-->"), 0)):
        raise line_error(
            path,
            text.count("\n", 0, alone.end()),
            f"cue {alone[1]:.20} has no times. Add them, or copy the file again if it is cut short.",
        )
    leave_out(path, faults, sound)
    return text


def _substation(path: Path, text: str) -> list[Cue]:
    stated = _EVENT_FORMAT.search(text)
    if stated and not _EVENT_FIELDS.fullmatch(stated[1].replace(" ", "").lower()):
        raise KgcapError(
            f"{path} lacks SubStation's usual ten fields, and has{stated[1]:.80}. "
            "Convert it to SRT, as with `ffmpeg -i FILE FILE.srt`."
        )
    try:
        events = SSAFile.from_string(text, "ssa" if "Marked=" in text else "ass").get_text_events()
    except (Pysubs2Error, ValueError) as error:
        raise KgcapError(f"{path} cannot be read as SubStation ({error!s:.200}). Save it as SRT.") from error
    return well_timed(path, [(f"cue {n}", from_substation(event)) for n, event in enumerate(events, 1)])
