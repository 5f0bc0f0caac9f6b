"""Each spoken word once, however the cues repeat it: by highlighting, scrolling, growing or typing.

People repeat themselves too. So words go only where the markup, the times or the cues around them show that
they were still on the screen and were not said again.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import NamedTuple

import regex

from kgcap.data.importers.cues import Cue
from kgcap.data.importers.spoken_text import is_highlighted, strip_markup
from kgcap.store.transcripts import Segment
from kgcap.utils.scripts import UNSPACED

FLASH = 0.05  # seconds; YouTube's automatic captions show each finished line again for 0.01
TOUCHING = 0.25  # the most seconds between two cues that follow at once
PAUSE = 3  # and between two words of one sentence
FASTEST = 7  # words a second, which nobody speaks
LONGEST = 200  # words that stay on a screen

_WORD = regex.compile(rf"{UNSPACED}[\p{{M}}\p{{P}}]*|[\S--{UNSPACED}]+", regex.V1)
_PUNCTUATION = regex.compile(r"\p{P}+")


@dataclass(frozen=True)
class _Shown:
    start: float
    end: float
    marked: str

    @cached_property
    def lines(self) -> list[str]:
        return [text for line in self.marked.split("\n") if (text := strip_markup(line))]

    @cached_property
    def words(self) -> list[str]:
        """As they are compared. A live caption gains its capitals and punctuation late."""
        words = _WORD.findall(" ".join(self.lines).casefold())
        return [word if word.isalnum() else _PUNCTUATION.sub("", word) or word for word in words]

    def after(self, count: int) -> str:
        """Its text without the first words."""
        text = " ".join(self.lines)
        return text[[*_WORD.finditer(text)][count - 1].end() :] if count else text


def said_once(cues: Iterable[Cue]) -> list[Segment]:
    shown = [_Shown(*cue) for cue in sorted(cues, key=lambda cue: cue.start)]
    if any(cue.end for cue in shown):
        shown = [cue for cue in dict.fromkeys(shown) if cue.lines]  # as in the layers of a styled line
        shown = [cue for run in _runs(_typed_out(shown)) for cue in _folded(run)]
        return list(_new_words(shown))
    return [Segment(0.0, 0.0, cue.after(0)) for cue in shown]


def _typed_out(cues: list[_Shown]) -> list[_Shown]:
    """Where cues grow by letters, as live captions do, only each finished one."""
    grows = [
        cue.start <= before.end + PAUSE and cue.after(0).startswith(before.after(0))
        for before, cue in pairwise(cues)
    ]
    cut = sum(
        grown and cue.words[: len(before.words)] != before.words
        for grown, (before, cue) in zip(grows, pairwise(cues), strict=True)
    )
    if not _is_usual(cut, cues):
        return cues
    finished = cues[:1]
    for grown, cue in zip(grows, cues[1:], strict=True):
        finished.append(replace(cue, start=finished.pop().start) if grown else cue)
    return finished


def _runs(cues: list[_Shown]) -> Iterator[list[_Shown]]:
    """Of cues with the same words. A bare flash after the last of them is a step in scrolling instead."""
    run: list[_Shown] = []
    for cue, following in zip_longest(cues, cues[1:]):
        is_last = following is None or following.words != cue.words
        scrolls = is_last and _is_flash(cue) and cue.marked.split() == cue.after(0).split()
        if run and (cue.words != run[-1].words or _is_apart(run[-1], cue) or scrolls):
            yield run
            run = []
        run.append(cue)
    if run:
        yield run


def _folded(run: list[_Shown]) -> list[_Shown]:
    """One cue for each time that the words are said."""
    if len(run) == 1:
        return run
    highlights = {cue.marked for cue in run if is_highlighted(cue.marked)}
    moves = bool(highlights) and len({cue.marked for cue in run}) > 1
    count = len(run[0].words)
    hurried = count > 1 and any(count > FASTEST * (cue.end - cue.start) for cue in run)
    said, seen = [run[0]], {run[0].marked}
    for before, cue in pairwise(run):
        if moves:
            same = cue.marked == before.marked or not (cue.marked in highlights and cue.marked in seen)
        else:
            same = cue.start < before.end - FLASH or (hurried and _touch(before, cue))
        if same:
            said[-1] = replace(said[-1], end=max(said[-1].end, cue.end))
            seen.add(cue.marked)
        else:
            said.append(cue)
            seen = {cue.marked}
    return said


class _Link(NamedTuple):
    """How a cue takes up the one before it."""

    before: _Shown
    cue: _Shown
    scrolled: int  # its first words that were the last whole lines there
    shared: int  # and that were the last words there

    @property
    def goes_on(self) -> bool:
        return 0 < self.shared < len(self.cue.words)

    @property
    def is_strong(self) -> bool:
        """A single word may be chance, unless it was a whole line."""
        return self.goes_on and (self.scrolled > 0 or self.shared >= min(2, len(self.before.words)))


def _new_words(cues: list[_Shown]) -> Iterator[Segment]:
    links = [_Link(*pair, _scrolled(*pair), _taken_up(*pair)) for pair in pairwise(cues)]
    scrolled = [link.cue for link in links if link.scrolled]
    scrolls = any(map(_is_flash, scrolled)) or _is_usual(len(scrolled), cues)
    rolls = _is_usual(sum(link.goes_on and not link.scrolled for link in links), cues)

    yield from (Segment(cue.start, cue.end, cue.after(0)) for cue in cues[:1])
    for place, link in enumerate(links):
        before, cue = link.before, link.cue
        chained = link.is_strong and sum(near.is_strong for near in links[max(place - 1, 0) : place + 2]) > 1
        overlaps = cue.start < before.end - FLASH and link.shared >= min(3, len(before.words))
        if link.scrolled and (scrolls or chained):
            yield Segment(cue.start, cue.end, cue.after(link.scrolled))
        elif link.shared and (chained or overlaps or (rolls and len(cue.words) > 1)):
            yield Segment(min(max(cue.start, before.end), cue.end), cue.end, cue.after(link.shared))
        else:
            yield Segment(cue.start, cue.end, cue.after(0))


def _scrolled(before: _Shown, cue: _Shown) -> int:
    """The words in the first lines of a cue that were the last lines of the one before."""
    leaves = _is_flash(cue) or (len(cue.lines) < len(before.lines) and _touch(before, cue))
    count = _shared(before.lines, cue.lines if leaves else cue.lines[:-1])
    return len(_WORD.findall(" ".join(cue.lines[:count])))


def _taken_up(before: _Shown, cue: _Shown) -> int:
    """The first words of a cue that ended the one before. Only a sentence that grows may pause between."""
    count = _shared(before.words, cue.words)
    grows = len(before.words) == count < len(cue.words) and cue.start <= before.end + PAUSE
    return count if grows or _touch(before, cue) else 0


def _shared(before: list[str], after: list[str]) -> int:
    """How many items both end `before` and begin `after`."""
    counts = range(min(len(before), len(after), LONGEST), 0, -1)
    return next((n for n in counts if before[-n] == after[0] and before[-n:] == after[:n]), 0)


def _is_usual(count: int, cues: list[_Shown]) -> bool:
    return count > 1 and 3 * count > len(cues)


def _is_flash(cue: _Shown) -> bool:
    return cue.end - cue.start < FLASH


def _touch(before: _Shown, cue: _Shown) -> bool:
    return cue.start <= before.end + TOUCHING


def _is_apart(before: _Shown, cue: _Shown) -> bool:
    """A highlight may wait for any time."""
    waits = before.marked != cue.marked and (is_highlighted(before.marked) or is_highlighted(cue.marked))
    return cue.start > before.end + PAUSE and not waits
