"""Telling the user that this release corrects a stage, before any of its results is redone."""

from collections.abc import Collection, Iterator, Mapping

from kgcap.errors import KgcapError
from kgcap.workflow.reruns.releases import corrections

NAMED = 5


def check_answers(answers: Mapping[str, str]) -> None:
    if other := [name for name in answers if name not in corrections()]:
        known = ", ".join(corrections()) or "none"
        raise KgcapError(
            f"corrections.{other[0]}: this release has no such correction. It has: {known}. "
            "Remove the line, or upgrade kgcap."
        )


def tell_corrections(
    uncorrected: Mapping[str, int],
    affected: Mapping[str, Collection[str]],
    answers: Mapping[str, str],
    dry: bool,
) -> Iterator[str]:
    """`uncorrected` counts the jobs whose results are from before each. A real run stops for an answer."""
    questions = []
    for name, jobs in uncorrected.items():
        correction = corrections()[name]
        news = (
            f"This release corrects the results of {jobs} finished job{'s' * (jobs > 1)}: {correction.what}"
        )
        if videos := sorted(affected.get(name, [])):
            more = f" and {len(videos) - NAMED:,} more" if len(videos) > NAMED else ""
            news += f" This affects {', '.join(videos[:NAMED])}{more}, and no other video."
        if answers.get(name) == "keep":
            yield f"{news} They are kept uncorrected, as `corrections.{name}` says."
        elif correction.optional and name not in answers:
            yield f"{news} They are kept. To redo them and what follows, add `corrections: {{{name}: redo}}`."
        elif name in answers or not correction.ask:
            yield f"{news} They are redone."
        else:
            questions.append(
                f"{news}\n  To redo them and what follows, add `corrections: {{{name}: redo}}` to the "
                "configuration. To go on with the results that you have, write `keep` for `redo`."
            )
    if questions and not dry:
        raise KgcapError(
            "\n".join([*questions, "Nothing was changed. `kgcap run -n` lists what would be redone."])
        )
    yield from questions
