"""The files of references that a user names, and what became of each."""

from collections.abc import Sequence
from pathlib import Path

from kgcap.errors import KgcapError
from kgcap.evaluation.scoring.matching import Matching
from kgcap.evaluation.scoring.predictions import Prediction, read_predictions
from kgcap.evaluation.scoring.references import InMemory, ReferenceSet, read_references
from kgcap.utils.scripts import lacks_word_breaks, mostly

COMPARING = "To compare systems, run `kgcap compare FIRST SECOND --references FILE`."


def read_given(
    given: Sequence[Path | InMemory], level: str, format: str | None, predictions: Sequence[Prediction]
) -> list[ReferenceSet]:
    """A VATEX file has two languages. Unless the format is named, that of the predictions is read."""
    chinese = format is None and mostly(lacks_word_breaks, [own.caption for own in predictions])
    sets = []
    for source in {own.resolve() if isinstance(own, Path) else own: own for own in given}.values():
        try:
            own = read_references(source, level, format)
        except KgcapError as error:
            if isinstance(source, Path) and format is None and _holds_predictions(source):
                raise KgcapError(f"{source} holds predictions, not references. {COMPARING}") from error
            raise
        sets += read_references(source, level, "vatex_zh") if chinese and own[0].format == "vatex" else own
    if _could_be_predictions(sets[0]) and not all(map(_could_be_predictions, sets)):
        raise KgcapError(
            f"{sets[0].path} looks like a second system's predictions, and would count as references. "
            f"{COMPARING} If it holds references, name it last."
        )
    return sets


def file_notes(sets: Sequence[ReferenceSet], matching: Matching) -> list[str]:
    videos = {match.video for match in matching.matches}
    files = zip(sets, matching.references, strict=True)
    used = dict.fromkeys(str(own.path) for own, clips in files if any(clip.video in videos for clip in clips))
    unused = dict.fromkeys(str(own.path) for own in sets if str(own.path) not in used)
    notes = [f"No prediction is scored against {path}." for path in unused]
    if len(used) > 1:
        notes.append(f"All of these count as references: {', '.join(used)}.")
    if any(own.format == "vatex_zh" for own in sets):
        notes.append("The references are VATEX's Chinese captions, chCap.")
    if problems := [problem for own in sets for problem in own.problems]:
        notes.append(f"Oddities in the references: {len(problems)}, such as {problems[0]}.")
    return notes


def _could_be_predictions(references: ReferenceSet) -> bool:
    return references.format == "paragraphs" and all(len(clip.captions) == 1 for clip in references.clips)


def _holds_predictions(path: Path) -> bool:
    try:
        return bool(read_predictions(path))
    except KgcapError:
        return False
