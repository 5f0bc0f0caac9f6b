import random
import string
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgcap.metrics.ptb import tokenize, tokenize_all

EXAMPLES = {
    "A man is Talking.": "a man is talking",
    "She can't, won't and cannot; they're gonna go!": "she ca n't wo n't and can not they 're gon na go",
    "The dogs' bowl (red) isn\u2019t Bob\u2019s": "the dogs bowl -lrb- red -rrb- is n't bob 's",
    "Dr. Lee meets Mr. O'Neil in the U.S. at 10:30": "dr. lee meets mr. o'neil in the u.s. at 10:30",
    "add 1 1/2 cups, 3.5 oz or \xbd tsp.": "add 1\xa01/2 cups 3.5 oz or 1/2 tsp",
    'a "well-known" t-shirt -- black/white...': "a well-known t-shirt black/white",
    "AT&T sells salt &amp; jalape\xf1os for $5 or \xa34": "at&t sells salt & jalape\xf1os for $ 5 or # 4",
    "see www.example.org or mail a@example.org :)": "see www.example.org or mail a@example.org :-rrb-",
    "really?! yes. rock'n'roll in the '90s": "really ?! yes rock 'n' roll in the '90s",
    "car no. 5 says no. to a wash. in Wash.": "car no. 5 says no to a wash in wash.",
    "\ufeff a cat \U0001f600 sleeps\n": "a cat sleeps",
    " ... ": "",
    "": "",
}


@pytest.mark.parametrize("caption", EXAMPLES)
def test_examples(caption):
    assert " ".join(tokenize(caption)) == EXAMPLES[caption]


def test_examples_are_what_the_oracle_gives(oracle_tokenize):
    assert oracle_tokenize([*EXAMPLES, "end"]) == [*EXAMPLES.values(), "end"]


def test_a_last_stop_depends_on_the_next_caption():
    captions = ["He tries plan B.", "The plan is plan B.", "Two men agree"]
    assert [tokens[-1] for tokens in tokenize_all(captions)] == ["b", "b.", "agree"]


@pytest.mark.parametrize("separator", "\n\r\v\f\x85\u2028\u2029")
def test_line_separators_are_spaces(separator):
    assert tokenize_all([f"a{separator}man", "a dog"]) == [["a", "man"], ["a", "dog"]]


def test_generated_strings_match_the_oracle(oracle_tokenize):
    words = """a A man The dog can't he's dogs' I'm no No. Mr St etc T.V U.S x B 3 10 250 1000 1/2 3.5 t-shirt
        caf\xe9 O'Neil gonna cannot and www com s n't 90s He ma'am""".split()  # noqa: SIM905
    marks = [*".,.,.,'\"-!?:;()/&%$#*+=[]@_`\u2019\u201c\u201d\u2014", "...", "--"]
    rng = random.Random(20)

    def joint():
        first, second = rng.choices(marks, k=2)
        return rng.choice([" "] * 6 + [f"{first} ", f" {first}", first, f"{first}{second} "])

    captions = ["".join(rng.choice(words) + joint() for _ in range(rng.randint(1, 8))) for _ in range(5000)]
    captions += ["".join(rng.choices(string.printable[:95], k=rng.randint(1, 12))) for _ in range(5000)]
    assert [" ".join(tokens) for tokens in tokenize_all(captions)] == oracle_tokenize(captions)


@given(st.text())
def test_any_text_gives_tokens_that_survive_joining_by_spaces(text):
    tokens = tokenize(text)
    assert all(token and " " not in token and token == token.lower() for token in tokens)
    assert tokenize_all([text]) == [tokens]


@pytest.mark.parametrize("unit", ["a,", "a.", "a'", "1-", "<a ", "a+", "www.", "a@.", "%", ". ", "\xe9", "a"])
def test_time_grows_linearly(unit):
    def seconds(length):
        text = unit * (length // len(unit)) + "?"
        began = time.process_time()
        tokenize(text)
        return time.process_time() - began

    # Eight times the text would take 64 times as long if the time were quadratic.
    assert seconds(8000) < 24 * seconds(1000) + 0.05
