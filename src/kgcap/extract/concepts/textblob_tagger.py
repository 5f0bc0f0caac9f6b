"""Tags from TextBlob's bundled tagger and base forms from LemmInflect's dictionary. Neither downloads data.

The tagger gives each word its commonest tag in written English, so the word before corrects it here.
"""

from functools import cache
from pathlib import Path

from lemminflect import getAllLemmas
from textblob.en import parser

from kgcap.config.schema import Concepts
from kgcap.extract.concepts.tagging import Part, Tagger
from kgcap.extract.concepts.wordpieces import fetch_pieces

ARTICLES = frozenset({"a", "an", "the"})
BEFORE_NOUN = frozenset({"DT", "PRP$", "POS", "JJ", "CD"})


def fetch(model: str) -> list[Path]:
    return [fetch_pieces(model)]


def load(settings: Concepts) -> Tagger:
    return Tagger(_tags, _base_form)


def _tags(words: list[str]) -> list[str]:
    tags = [tag for _, tag in parser.find_tags(words)]
    for at, word in enumerate(words[1:], start=1):
        if tags[at] == "NN" and word.endswith("ing") and tags[at - 1] not in BEFORE_NOUN:
            tags[at] = "VBG" if _base_form(word, "verb") != word else "NN"  # a man is cooking
        elif tags[at].startswith("VB") and words[at - 1] in ARTICLES and "NOUN" in _lemmas(word):
            tags[at] = "NN"  # a saw
    return tags


def _base_form(word: str, part: Part) -> str:
    """A word tagged as a noun that can only be a verb is taken as the verb, and the reverse."""
    lemmas = _lemmas(word)
    return (lemmas.get(part.upper()) or lemmas.get("VERB") or lemmas.get("NOUN") or (word,))[0]


@cache
def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    return dict(getAllLemmas(word))
