"""Splitting text into the words that a model reads, and joining the words that it writes."""

import re
from collections.abc import Iterable
from unicodedata import normalize

import regex

from kgcap.utils.scripts import UNSPACED, spaced

_BARE_WORDS = re.compile("[a-z0-9 ]*")
_FUSED = frozenset({"cannot", "gimme", "gonna", "gotta", "lemme", "wanna"})  # NLTK cuts these in two
_CLITIC = re.compile(r" (?=(?:n't|'(?:s|m|d|re|ve|ll))(?: |$))")
_NO_BREAK = regex.compile(rf"(?<={UNSPACED}\p{{M}}*) (?={UNSPACED})", regex.V1)


def split_words(text: str, segmented: bool = False) -> list[str]:
    """NLTK's word tokens in lower case, without punctuation.

    Without word breaks, each character is one. In `segmented` text, spaces mark the words in every script.
    """
    text = normalize("NFC", text).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    if _BARE_WORDS.fullmatch(text) and _FUSED.isdisjoint(words := text.split()):
        return words  # most text, on which NLTK is slow and changes nothing
    from nltk.tokenize import NLTKWordTokenizer  # takes seconds, with the scikit-learn that it imports

    tokens = NLTKWordTokenizer().tokenize(text if segmented else spaced(text))
    # NLTK leaves the stop on a word that ends any sentence but the last.
    return [token.rstrip(".") for token in tokens if any(character.isalnum() for character in token)]


def join_words(words: list[str], segmented: bool = False) -> str:
    text = _CLITIC.sub("", " ".join(words))
    return text if segmented else _NO_BREAK.sub("", text)


def are_segmented(words: Iterable[str]) -> bool:
    """Whether a list was cut at spaces in a script without word breaks, as kgcap 0.1.0 cut every list."""
    return any(spaced(word) != word for word in words)


def node_name(text: str) -> str:
    """The spelling in which a label and a graph's node meet: `Cell_Phone` is `cell phone`."""
    return " ".join(normalize("NFC", text).replace("_", " ").lower().split())


def label_names(label: str) -> list[str]:
    """The synonyms in a detector's label, such as `Cell_Phone,cellphone`, in the form of graph nodes."""
    return [name for name in map(node_name, label.split(",")) if name]


def label_words(label: str, segmented: bool = False) -> list[str]:
    return split_words(" ".join(label_names(label)), segmented)
