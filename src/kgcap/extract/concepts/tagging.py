"""Which words of a caption are its concepts, whichever back end tags them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from kgcap.data.words import split_words

Part = Literal["noun", "verb"]
PARTS: dict[str, Part] = {"NN": "noun", "VB": "verb"}
# Nearly every clip has "be", yet none of the paper's lists of likeliest concepts does. It names "do" as a
# concept, so the other auxiliaries stay.
NOT_CONCEPTS = frozenset({"be"})

# NLTK's tokenizer takes longer than tagging, and what it makes of a word does not depend on the next.
_split = cache(split_words)


@dataclass(frozen=True)
class Tagger:
    tags: Callable[[list[str]], list[str]]  # the Penn Treebank tag of each word of a caption
    base_form: Callable[[str, Part], str]

    def nouns_and_verbs(self, caption: str) -> Iterator[tuple[str, Part]]:
        """As written, without numbers and the ends of contractions: 's, or s where apostrophes were lost."""
        words = [word for chunk in caption.split() for word in _split(chunk)]
        for word, tag in zip(words, self.tags(words), strict=True):
            if tag[:2] in PARTS and len(word) > 1 and word[0].isalpha():
                yield word, PARTS[tag[:2]]

    def concepts(self, captions: Iterable[str]) -> set[str]:
        found = {pair for caption in set(captions) for pair in self.nouns_and_verbs(caption)}
        return {self.base_form(word, part) for word, part in found} - NOT_CONCEPTS
