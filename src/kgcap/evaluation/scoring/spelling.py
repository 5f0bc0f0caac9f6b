"""One file calls a video `a.mp4`, and another `a`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from unicodedata import normalize

from kgcap.data.datasets.videos import EXTENSIONS
from kgcap.evaluation.scoring.predictions import Prediction
from kgcap.evaluation.scoring.references import ReferenceSet

_EXTENSION = re.compile(rf"\.(?:{'|'.join(EXTENSIONS)})(?=$|#\d+$|@[\d.e+-]+$)", re.IGNORECASE)


def agreeing(sets: Sequence[ReferenceSet]) -> list[ReferenceSet]:
    """Each file's clips under the names that earlier files give them."""
    agreed = list(sets[:1])
    for references in sets[1:]:
        spell = _speller(_names(agreed), _names([references]))
        clips = [replace(clip, id=spell(clip.id), video=spell(clip.video)) for clip in references.clips]
        agreed.append(replace(references, clips=clips))
    return agreed


def respelt(predictions: Sequence[Prediction], sets: Sequence[ReferenceSet]) -> list[Prediction]:
    """Under the names that the references give them."""
    spell = _speller(_names(sets), {name for own in predictions for name in (own.id, own.video) if name})
    return [
        replace(own, id=own.id and spell(own.id), video=own.video and spell(own.video)) for own in predictions
    ]


def _names(sets: Iterable[ReferenceSet]) -> set[str]:
    return {name for references in sets for clip in references.clips for name in (clip.id, clip.video)}


def _speller(known: set[str], given: set[str]) -> Callable[[str], str]:
    """A name changes only if each side has one spelling of it. `a.mp4` and `a.avi` may be two videos."""
    if given <= known:
        return str
    theirs, ours = _by_stem(known), _by_stem(given)

    def spell(name: str) -> str:
        if name in known or len(ours[_stem(name)]) > 1:
            return name
        for part in name, name.rpartition("#")[0]:  # references that are whole paragraphs list no clips
            if len(found := theirs[_stem(part)]) == 1:
                return found[0] + name[len(part) :]
        return name

    return spell


def _by_stem(names: Iterable[str]) -> dict[str, list[str]]:
    stems = defaultdict(list)
    for name in names:
        stems[_stem(name)].append(name)
    return stems


def _stem(name: str) -> str:
    return _EXTENSION.sub("", normalize("NFC", name))
