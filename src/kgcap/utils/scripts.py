"""Scripts other than Latin, and those among them that put no space between words."""

from collections.abc import Callable, Sequence

import regex

# Unicode's class SA is Thai, Lao, Khmer, Burmese and their kin. The long vowel mark belongs to both kanas.
UNSPACED = (
    r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}\p{Yi}\p{Tibetan}\p{Javanese}\p{Balinese}"
    r"\p{Line_Break=SA}ーｰ]--\p{P}]"
)
CHARACTER = regex.compile(rf"({UNSPACED}\p{{M}}*)", regex.V1)

_NOT_LATIN = regex.compile(rf"{UNSPACED}|(?:[\p{{L}}--\p{{Latin}}]\p{{M}}*){{2}}", regex.V1)
_WIDE_PUNCTUATION = regex.compile(r"[\p{P}--[\p{ASCII}\u2019]]", regex.V1)


def lacks_word_breaks(text: str) -> bool:
    """Whether it holds Chinese, Japanese, Thai or the like."""
    return not text.isascii() and bool(CHARACTER.search(text))


def is_not_latin(text: str) -> bool:
    """Whether it holds a word in another script. One stray letter is none."""
    return not text.isascii() and bool(_NOT_LATIN.search(text))


def mostly(test: Callable[[str], bool], texts: Sequence[str]) -> bool:
    return 2 * sum(map(test, texts)) > len(texts)


def spaced(text: str) -> str:
    """Each character of a script without word breaks as a word, without that script's punctuation."""
    if not lacks_word_breaks(text):
        return text
    return " ".join(CHARACTER.sub(r" \1 ", _WIDE_PUNCTUATION.sub(" ", text)).split())
