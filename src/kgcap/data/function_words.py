"""English words that carry grammar or fill speech, and so make no keyword and no phrase."""

_GROUPS = (
    "a an the this that these those some any each every all both either neither no other another such",
    "more most much many few several own same",
    "i me my mine we us our ours you your yours he him his she her hers it its they them their theirs",
    "myself yourself himself herself itself ourselves themselves who whom whose which what",
    "something anything nothing everything someone anyone everyone somebody anybody everybody",
    "am is are was were be been being have has had having do does did doing done",
    "will would shall should can could may might must let ca wo gon wan na",
    "'s 'm 'd 're 've 'll n't not",
    "of in on at to for from by with without about into onto over under up down out off through",
    "between before after during as like and or but nor if so than then because while when where why how",
    "here there now just also too very really actually even only still again yet ever well",
    "yes yeah oh ok okay um uh",
)
FUNCTION_WORDS = frozenset(word for group in _GROUPS for word in group.split())

# These are keywords, but in speech they end up beside words that they have nothing to do with.
_ASIDES = (
    "right alright today tonight tomorrow yesterday guys everybody hey hi hello please gonna gotta wanna"
)
_ADDRESSES = "www dot com"
_NO_PHRASE = FUNCTION_WORDS | {*_ASIDES.split(), *_ADDRESSES.split()}


def is_phrase_word(word: str) -> bool:
    return len(word) > 1 and word.replace("-", "").isalpha() and word not in _NO_PHRASE
