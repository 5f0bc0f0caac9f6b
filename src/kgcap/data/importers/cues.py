"""A stretch of a transcript as its file has it, and what becomes of one whose times are wrong."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pysubs2 import SSAEvent

from kgcap.errors import KgcapError

log = logging.getLogger(__name__)


class Cue(NamedTuple):
    start: float
    end: float
    text: str  # with its markup and its line breaks


def from_substation(event: SSAEvent) -> Cue:
    """In SubStation's text, anything in braces is markup or a remark."""
    text = event.text.replace("{", "{\\").replace("\\N", "\n").replace("\\n", "\n")
    return Cue(event.start / 1000, event.end / 1000, text)


def leave_out(path: Path, faults: Sequence[str], sound: int) -> None:
    """Warn of the cues with wrong times. If they outnumber the `sound` ones, no time can be trusted."""
    if len(faults) > sound:
        raise KgcapError(
            f"{path}, {faults[0]}. Correct the times, which are wrong in {len(faults)} of "
            f"{len(faults) + sound} cues."
        )
    if faults:
        more = f", as are {len(faults) - 1} more" if faults[1:] else ""
        log.warning("warning: %s, %s. The cue is left out%s. Correct its times.", path, faults[0], more)


def well_timed(path: Path, cues: Sequence[tuple[str, Cue]]) -> list[Cue]:
    """Each cue comes with its place in the file."""
    faults = [
        f"{place}: {cue.start:g} to {cue.end:g} "
        + ("is before 0" if cue.start < 0 else "ends before it starts")
        for place, cue in cues
        if not 0 <= cue.start <= cue.end
    ]
    leave_out(path, faults, len(cues) - len(faults))
    return [cue for _, cue in cues if 0 <= cue.start <= cue.end]
