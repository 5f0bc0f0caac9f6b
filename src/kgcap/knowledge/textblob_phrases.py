"""Phrases from neighbouring parts of speech, by TextBlob's bundled tagger, which needs no download.

The tagger gives each word its commonest tag in written English, so the context corrects it here.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from textblob.en import lexicon, parse

from kgcap.config.schema import SpecificGraph
from kgcap.data.function_words import is_phrase_word
from kgcap.store.graphs import Triple

LETTERS = {"JJ": "a", "NN": "n", "RB": "r", "VB": "v"}
LONGEST_COMPOUND = 3  # a longer run of nouns is a list that lost its commas

# The tagger cuts contractions into letters and calls those nouns. A transcript may have split them already.
CONTRACTIONS = (
    (re.compile(r"\b\w+['\u2019]t\b"), " not"),
    (re.compile(r"['\u2019](?:ll|d)\b|\blet ?['\u2019]s\b"), " will"),
    (re.compile(r"['\u2019](?:s|m|re|ve)\b"), " is"),
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


BEFORE_VERB = _words(
    "i we you they to not will would can could should may might must gonna gotta wanna please"
)
BEFORE_ORDER = _words(". , and or but so then now just")
STARTS_OBJECT = _words("the a an it them your my our some this these those")
# Verbs that open an instruction far more often than they open a compound.
ORDERS = _words("use need place mix cook cut heat pour sprinkle boil chop drain season check transfer cover")
UNITS = _words("cup teaspoon tablespoon spoon tsp tbsp ounce pound gram inch degree minute hour pinch")
AMOUNTS = _words("half couple kind sort")
# The lexicon has these as adjectives, which they seldom are before a noun.
NOUNS = _words("olive caraway")


def load(settings: SpecificGraph) -> Callable[[Iterable[str]], Iterator[Triple]]:
    return lambda texts: (triple for text in texts for triple in phrases(text))


def phrases(text: str) -> Iterator[Triple]:
    """(modifier, relation, word modified), as in (sesame, NounNoun, oil)."""
    text = text.lower()
    for contraction, word in CONTRACTIONS:
        text = contraction.sub(word, text)
    for sentence in parse(text, chunks=False).split():
        words, shape = [word for word, _ in sentence], "".join(_letters(sentence))
        for phrase in re.finditer("(a*)(n*[ne]|)", shape):
            nouns = words[slice(*phrase.span(2))]
            if 0 < len(nouns) <= LONGEST_COMPOUND:
                yield from ((word, "AdjectiveNoun", nouns[-1]) for word in words[slice(*phrase.span(1))])
                yield from ((first, "NounNoun", second) for first, second in pairwise(nouns))
        # An adverb between two verbs goes with the later one, and one before an adjective with neither.
        for pair in re.finditer("r(?=v)|(?<=v)r(?![ar])", shape):
            at = pair.start()
            yield words[at], "AdverbVerb", words[at + 1 if shape[at + 1 : at + 2] == "v" else at - 1]


def _letters(sentence: list[list[str]]) -> Iterator[str]:
    """One of LETTERS for each word, e for a noun that ends its compound, and - for any other word."""
    before, last = ".", "-"
    for (word, tag), (after, _) in pairwise([*sentence, [".", "."]]):
        letter = LETTERS.get(tag[:2], "-") if is_phrase_word(word) else "-"
        if word in AMOUNTS:
            letter = "-"
        elif word in NOUNS:
            letter = "n"
        elif letter == "n" and word not in lexicon and lexicon.get(word.title()) == "JJ":
            letter = "a"  # such as italian
        elif letter in "na" and _is_verb(before, word, after, last):
            letter = "v"
        elif letter == "n" and (tag == "NNS" or word in UNITS):
            letter = "e"
        yield (last := letter)
        if tag != "RB" or word in BEFORE_VERB | BEFORE_ORDER:
            before = word


def _is_verb(before: str, word: str, after: str, last: str) -> bool:
    """`before` is the last word that is no adverb, and `last` the letter of the word before."""
    stems = word, word.removesuffix("e"), word + word[-1]
    inflects = any(lexicon.get(stem + end, "").startswith("VB") for stem in stems for end in ("ed", "ing"))
    return (word in ORDERS and before in BEFORE_ORDER | BEFORE_VERB) or (
        inflects
        and (before in BEFORE_VERB or (after in STARTS_OBJECT and (before in BEFORE_ORDER or last in "ne")))
    )
