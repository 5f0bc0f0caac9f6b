import re

from hypothesis import given
from hypothesis import strategies as st
from nltk.tokenize import NLTKWordTokenizer

from kgcap.data.words import split_words

NLTK = NLTKWordTokenizer()
RULES = NLTK.CONTRACTIONS2 + NLTK.CONTRACTIONS3
FUSED = ["".join(re.findall(r"\(([a-z]+)\)", rule.pattern)) for rule in RULES]


def test_each_word_that_nltk_cuts_is_cut():
    assert "gonna" in FUSED
    for word in FUSED:
        assert split_words(f"we {word} go") == NLTK.tokenize(f"we {word} go")


@given(st.lists(st.sampled_from([*FUSED, " ", "  ", "a", "s", "10", "not"])))
def test_bare_words_are_split_as_by_nltk(parts):
    assert split_words("".join(parts)) == NLTK.tokenize("".join(parts))
