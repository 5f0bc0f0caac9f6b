"""Captions as ids. A tokenizer owns its special ids, and training and search take them from it."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple, Protocol

from kgcap.data.words import are_segmented, join_words, split_words
from kgcap.store.vocabulary import END, PAD, START, UNKNOWN


class Marks(NamedTuple):
    pad: int
    start: int
    end: int
    unwritten: tuple[int, ...] = ()  # the others that no caption may hold


STORED_MARKS = Marks(PAD, START, END, (UNKNOWN,))  # of the word lists that the stages store


class Tokenizer(Protocol):
    marks: Marks

    def encode(self, text: str) -> list[int]:
        """Without start and end."""

    def decode(self, ids: Sequence[int]) -> str: ...


class WordTokenizer:
    """Whole words, from a list that begins with the stored marks. Text is cut as that list was."""

    marks = STORED_MARKS

    def __init__(self, words: Sequence[str]) -> None:
        self.words, self.ids = list(words), {word: index for index, word in enumerate(words)}
        self.segmented = are_segmented(words)
        self.split = lru_cache(2**18)(partial(split_words, segmented=self.segmented))

    def encode(self, text: str) -> list[int]:
        return [self.ids.get(word, UNKNOWN) for word in self.split(text)]

    def decode(self, ids: Sequence[int]) -> str:
        return join_words([self.words[index] for index in ids], self.segmented)

    def keep(self, count: int) -> None:
        """Forget the later words."""
        for word in self.words[count:]:
            del self.ids[word]
        del self.words[count:]

    def add(self, words: Sequence[str]) -> None:
        self.ids |= {word: index for index, word in enumerate(words, len(self.words))}
        self.words += words
