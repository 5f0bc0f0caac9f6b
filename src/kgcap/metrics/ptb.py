"""Penn Treebank tokens as coco-caption makes them: lower case, clitics apart, punctuation dropped.

coco-caption takes a sentence without word breaks for one token. Here each of its characters is one.
"""

import re
from collections.abc import Sequence

from kgcap.metrics.ptb_rules import ABBREVIATION, FUSED, RULES
from kgcap.utils.scripts import CHARACTER, lacks_word_breaks, spaced

# No rule looks further ahead than this, which keeps the time linear in the length of any text.
LONGEST_TOKEN = 256

_PUNCTUATION = frozenset({"", ".", ",", ":", ";", "?", "!", "'", "''", "`", "``"})
_LINE_BREAK = re.compile(r"[\n\r\v\f\x85\u2028\u2029]")
_BARE_WORDS = re.compile(r"(?:[A-Za-z]*+[ \n]++)*+")
_WORD_AND_STOP = re.compile(r"([A-Za-z]++)[.,](?=\n| [A-Za-z\n ])")


def tokenize(caption: str) -> list[str]:
    """Return the tokens of one caption. Line breaks in it count as spaces."""
    return _tokens(_LINE_BREAK.sub(" ", caption) + "\n", "")


def tokenize_all(captions: Sequence[str], segmented: bool = False) -> list[list[str]]:
    """Return the tokens of captions that coco-caption would pass to its tokenizer together, in this order.

    It reads them as one text, so a caption's last stop can depend on the caption after it: "plan B." loses
    the stop before "The ...", and keeps it before "Two ...".

    In `segmented` captions, spaces mark the words in every script.
    """
    lines = [_LINE_BREAK.sub(" ", caption) + "\n" for caption in captions]
    split = _scan if segmented else _tokens
    return [split(line, following) for line, following in zip(lines, [*lines[1:], ""], strict=False)]


def _tokens(line: str, following: str) -> list[str]:
    if not lacks_word_breaks(line):
        return _scan(line, following)
    parts = enumerate(CHARACTER.split(spaced(line)))
    return [token for place, part in parts for token in ([part] if place % 2 else _scan(part + "\n", ""))]


def _scan(line: str, following: str) -> list[str]:
    tokens: list[str] = []
    text = line + following
    position = 0
    while position < len(line):
        # Nearly all of a caption is bare words, which need none of the rules.
        if (bare := _BARE_WORDS.match(line, position)) and bare.end() > position:
            tokens += _bare_tokens(bare[0])
            position = bare.end()
        elif (last := _WORD_AND_STOP.match(line, position)) and not ABBREVIATION.fullmatch(last[1]):
            tokens += _bare_tokens(last[1])
            position = last.end()
        else:
            token, position = _longest_match(text, position)
            if token not in _PUNCTUATION:
                tokens.append(token.lower())
    return tokens


def _bare_tokens(text: str) -> list[str]:
    words = text.lower().split()
    if FUSED.isdisjoint(words):
        return words
    return [part for word in words for part in ((word[:3], word[3:]) if word in FUSED else (word,))]


def _longest_match(text: str, start: int) -> tuple[str, int]:
    """Return the token at `start`, spelled as the Treebank does, and where the next one may begin."""
    token, end, reach = "", start + 1, start
    for pattern, spell in RULES:
        match = pattern.match(text, start, start + LONGEST_TOKEN)
        if match and match.end() > reach:
            reach, end = match.end(), match.end(pattern.groupindex.get("token", 0))
            token = spell(text[start:end])
    return token, end
