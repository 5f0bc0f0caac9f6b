"""Whether a language tag, in a file's name or on a track, means the language that is wanted."""

import re
from functools import cache

from iso639 import Lang, is_language

# Where YouTube or Whisper departs from ISO 639.
_OTHER_CODES = ({"he", "iw"}, {"id", "in"}, {"yi", "ji"}, {"jv", "jw"}, {"tl", "fil"}, {"no", "nb", "nob"})


def is_in(language: str, tag: str) -> bool:
    """As en, en-CA, en_US, eng, English, en-orig, or YouTube's en-de, which is English from German."""
    return re.split(r"[-_ (]", tag.lower().removeprefix("ai-"))[0] in _names(language)


def preference(tag: str) -> tuple[bool, bool, str]:
    """Among one language's tags, the least is best: a translation is last, and a recogniser's before it."""
    rest = re.split("[-_]", tag)[1:]
    translated = bool(rest) and bool(re.fullmatch("[a-z]{2,3}", rest[0]))
    return translated, "orig" in rest or "auto" in tag or tag.startswith("ai-"), tag.lower()


@cache
def _names(language: str) -> frozenset[str]:
    codes = next((codes for codes in _OTHER_CODES if language in codes), {language})
    known = [Lang(code) for code in codes if is_language(code)]
    names = (name.lower() for own in known for name in (own.name, own.pt1, own.pt2b, own.pt3) if name)
    return frozenset({*codes, *names})
