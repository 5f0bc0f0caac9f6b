"""Which file is each video's transcript. Recognisers and downloaders write several for a video."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from kgcap.data.datasets.videos import EXTENSIONS
from kgcap.data.languages import is_in, preference

TIMED = ("srt", "vtt", "ass", "ssa", "json")
WHAT = "transcript (.srt, .vtt, .ass, .json or .txt)"

_TAGGED = re.compile(rf"(.+)\.([^./]+)\.({'|'.join(TIMED)})", re.IGNORECASE)

Place = TypeVar("Place")
Found = tuple[dict[str, Place], dict[str, str]]
LookUp = Callable[[Sequence[str], list[str]], Found[Place]]  # the videos' files with one of some endings


def best_files(
    videos: Sequence[str], language: str, names: Iterable[str], look_up: LookUp[Place]
) -> Found[Place]:
    """Look for one kind of ending after another. `names` are those of all the files."""
    tagged = [match for name in names if (match := _TAGGED.fullmatch(name.rpartition("/")[2]))]
    own = [match for match in tagged if is_in(language, match[2])]
    usual = [match for match in own if match[2].lower() in _usual_tags(language)]
    kinds = [[f".{language}.srt"], [f".{language}.vtt"]]
    kinds += _in_turns([match for match in usual if match[3].lower() != "json"])
    kinds += _plain(language, "srt", "vtt", "json", "ass", "ssa") + _in_turns(own) + _plain(language, "txt")
    found, reasons = _first_found(videos, kinds, look_up)
    if not reasons:
        return found, reasons
    others = [_ending(match) for match in tagged if match[3].lower() != "json"]
    for video, place in look_up(videos, others)[0].items() if others else ():
        if reasons.get(video, "").startswith("missing"):
            reasons[video] = (
                f"missing: {place} is not marked as {language}, the `speech.language`. "
                f"If it is in that language, put .{language} before its extension."
            )
    return found, reasons


def plainly_named(videos: Sequence[str], language: str, look_up: LookUp[Place]) -> Found[Place]:
    """The files that kgcap 0.1.0 chose."""
    kinds = [[f".{language}.srt"], [f".{language}.vtt"]]
    kinds += [[f".{tag}.{kind}" for tag in _usual_tags(language)] for kind in ("srt", "vtt")]
    return _first_found(videos, kinds + _plain(language, "srt", "vtt", "json", "txt"), look_up)


def _first_found(videos: Sequence[str], kinds: list[list[str]], look_up: LookUp[Place]) -> Found[Place]:
    found: dict[str, Place] = {}
    reasons: dict[str, str] = {}
    for endings in kinds:
        # Every id goes into every search, so that `v_a` never takes a file that belongs to `a`.
        places, why = look_up(videos, endings)
        for video in videos:
            if video not in found and not reasons.get(video, "").startswith("ambiguous"):
                if video in places:
                    found[video] = places[video]
                else:
                    reasons[video] = why[video]
        if len(found) == len(videos):
            break
    return found, {video: reason for video, reason in reasons.items() if video not in found}


def _usual_tags(language: str) -> list[str]:
    return [f"{language}-{variety}" for variety in ("orig", "us", "gb")]


def _plain(language: str, *kinds: str) -> list[list[str]]:
    return [[f".{kind}", f".{language}.{kind}", *(f".{e}.{kind}" for e in EXTENSIONS)] for kind in kinds]


def _in_turns(files: list[re.Match[str]]) -> list[list[str]]:
    """The endings in a few groups, so that a video's best comes first and none has two in one group.

    YouTube gives each named track a tag of its own, so there can be as many endings as videos.
    """
    stems = defaultdict(set)
    for match in sorted(files, key=lambda match: (TIMED.index(match[3].lower()), preference(match[2]))):
        stems[_ending(match)].add(match[1])
    turns: dict[int, list[str]] = defaultdict(list)
    next_turn: dict[str, int] = defaultdict(int)
    for ending, own in stems.items():
        turn = max(next_turn[stem] for stem in own)
        turns[turn].append(ending)
        next_turn |= dict.fromkeys(own, turn + 1)
    return list(turns.values())


def _ending(match: re.Match[str]) -> str:
    return f".{match[2]}.{match[3]}".lower()
