"""Splitting captions into uncased BERT's WordPieces, and joining those that CAT writes."""

import re
from collections.abc import Iterable, Sequence

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

_SEAMS = re.compile(r" ##|(?<=\w) (?=['-] \w)|(?<=\w ['-]) (?=\w)| (?=[.,!?;:])")


class Pieces:
    def __init__(self, pieces: Sequence[str]) -> None:
        self.names, self.ids = list(pieces), {piece: index for index, piece in enumerate(pieces)}
        self._tokenizer = Tokenizer(models.WordPiece(self.ids, unk_token="[UNK]"))
        self._tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
        self._tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def decode(self, ids: Iterable[int]) -> str:
        return _SEAMS.sub("", " " + " ".join(self.names[index] for index in ids)).strip()
