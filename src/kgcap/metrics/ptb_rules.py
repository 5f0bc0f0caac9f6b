"""What counts as one token for the Stanford 3.4.1 tokenizer, which coco-caption runs.

Each rule is a pattern, and the longest match wins, the earlier rule on a tie. Where a pattern has a group
named `token`, the rest of the match is context: it counts towards the length and is then read again.
The word lists were found by giving the Java tokenizer candidate words and reading its output.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

Spelling = Callable[[str], str]


class Rule(NamedTuple):
    pattern: re.Pattern[str]
    spell: Spelling


def _either(words: str) -> str:
    """Match any of the words, in any case, trying longer ones first."""
    return "(?i:{})".format("|".join(map(re.escape, sorted(words.split(), key=len, reverse=True))))


def _capitalized(words: str) -> str:
    """Match any of the words, in any case but with a capital first."""
    return f"(?=[A-Z]){_either(words)}"


# Words written as one and read as two; the second part begins at the fourth letter.
FUSED = frozenset({"cannot", "gonna", "wanna", "gotta", "lemme", "gimme"})

# Abbreviations keep their stop, so "dr." and "dr" are different words to the metrics.
_TITLES = """a.k.a adj adm adv alex assoc asst atty attys ave brig capt cf cie cmdr col comdr cpl dept det dr
    drs elec ens ft gen gov govs hon insp invt jos lieut lt maj messrs mlle mme mr mrs ms msgr mt natl pfc ph
    pres prof profs pvt rep reps rev sen sens sfc sgt spc st ste supt supts treas vs wm"""
_CLOSING = """al ala apr ariz assn aug bancorp bhd bldg blvd bros calif co colo conn corp cos ct dak dec ed.d
    esq est etc ext feb fla fri ga inc ind intl jan jr jul jun kan kans ky ltd mar md mich minn mo mon mont
    neb nev nov oct okla penn ph.d plc rd rt sep sept seq sq sr sys tel tenn thu thurs tue tues univ va vt wed
    wis wisc wyo"""
_STATES = "ark az del ill la mass miss ore pa tex wash"  # ordinary words unless capitalized
_BEFORE_NUMBER = "art ca fig figs no nos op pp prop"
_TITLE = f"(?:{_either(_TITLES)}|[Mm][ft][Gg])"
_CLOSER = f"(?:{_either(_CLOSING)}|{_capitalized(_STATES)}|(?i:pp?t)[ey][Ss]?)"
ABBREVIATION = re.compile(f"{_TITLE}|{_CLOSER}|{_either(_BEFORE_NUMBER)}|[A-Za-z]")

# Before one of these, the stop after a single letter ends a sentence and is no part of an initial.
_OPENER = _capitalized(
    """a about according additionally after an as at but earlier he her here however if in it last many more
    mr. ms. now once one other our she since so some such that the their then there these they this we what
    when while yet you"""
)
_EXTENSION = _either(
    """bat bmp c cgi class cpp dll doc docx exe gif gz h htm html jar java jpeg jpg mov mp3 pdf php pl png ppt
    ps py sql tar txt wav x xml zip"""
)

_SPACE = r"[ \t\xa0\u2000-\u200a\u3000\n]"
_FIGURES = r"\xb2\xb3\xb9\xbc-\xbe\u2070\u2074-\u2079\u2080-\u2089\u2150-\u2182\u2460-\u2793"
_ALPHANUMERIC = rf"[^\W_{_FIGURES}\U00010000-\U0010ffff]"
_ALPHA = rf"[^\W\d_{_FIGURES}\U00010000-\U0010ffff]"
_MARKS = (
    r"\xad\u02c2-\u036f\u0483-\u0487\u0591-\u05bd\u064b-\u065e\u0900-\u0903\u093c\u093e-\u094e"
    r"\u0981-\u0983\u09be-\u09c4\u0bbe-\u0bc2\u0e31\u0e34-\u0e3a\u0e47-\u0e4e"
)
_LETTER = f"(?:{_ALPHA}|[{_MARKS}]|&[aeiouAEIOU](?i:acute|grave|uml);)"
_RUN = rf"(?:{_LETTER}|\d)"
_WORD = f"{_LETTER}{_RUN}*+(?:[.!?]{_LETTER}{_RUN}*+)*+"
_APOSTROPHE = r"(?:['\x92\u2019]|(?i:&apos;))"
_TICK = rf"(?:{_APOSTROPHE}|[`\x91\u2018\u201b])"  # anything that gets typed for an apostrophe
_CLITIC = f"{_APOSTROPHE}(?i:[smd]|re|ve|ll)"
_NOT = f"[nN]{_TICK}[tT]"
_INITIALS = r"[A-Za-z](?:\.[A-Za-z])+"
_PIECE = f"(?:[dDoOlL]{_TICK}{_ALPHANUMERIC})?{_ALPHANUMERIC}++"
_COMPOUND = rf"{_PIECE}(?:[-_\u058a\u2010\u2011]{_PIECE})*+"
_DOTTED_COMPOUND = rf"[A-Za-z0-9][A-Za-z0-9.,\xad]*+(?:-(?:{_INITIALS}\.|[A-Za-z0-9\xad]++))++"
_FIRM = "[A-Z]++(?:(?:(?i:&amp;)|[+&])[A-Z]++)++"
_CHOICE = "[A-Za-z0-9]++(?:-[A-Za-z]++){0,2}"
_NAME = "[A-Za-z][A-Za-z0-9_:.-]*+"
_TAG = (
    rf"""<(?:[!?][A-Za-z-][^>\n]*+|/{_NAME} *+|"""
    rf"""{_NAME}(?: ++{_NAME}(?: *+= *+(?:"[^"\n]*+"|'[^'\n]*+'))?)*+ *+/? *+)>"""
)
_URL_END = r'[^ \t\n"<>|.!?(){},-]'
_URL_PATH = rf'(?:/[^ \t\n"<>|()]+{_URL_END})?'
_MAIL = r'[^ \t\n"<>|(){}\xa0'
_EYE = r"[\^x=~<>'-]"

_BRACKETS = {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-"}
_ROUND = {ord(" "): "\xa0", ord("("): _BRACKETS["("], ord(")"): _BRACKETS[")"]}
_QUOTES = str.maketrans(
    dict.fromkeys("\x91\u2018\u201b\u2039", "`")
    | dict.fromkeys("\x92\u2019\u203a", "'")
    | dict.fromkeys("\x93\xab\u201c", "``")
    | dict.fromkeys("\x94\xbb\u201d", "''")
)
_SIGNS = (
    _BRACKETS
    | dict.fromkeys("\x80\xa4\u20a0\u20ac", "$")
    | {"\xa2": "cents", "\xa3": "#", "\xbc": "1/4", "\xbd": "1/2", "\xbe": "3/4"}
    | {"\u2153": "1/3", "\u2154": "2/3", "&amp;": "&", "&lt;": "<", "&gt;": ">"}
)


def _plain(text: str) -> str:
    return text.replace("\xad", "")


def _verbatim(text: str) -> str:
    return text


def _dropped(text: str) -> str:
    return ""


def _unbroken(text: str) -> str:
    return text.replace(" ", "\xa0")


def _bracketed(text: str) -> str:
    return text.translate(_ROUND)


def _quoted(text: str) -> str:
    return text.replace("&apos;", "'").translate(_QUOTES)


def _firm(text: str) -> str:
    return text.lower().replace("&amp;", "&")


def _sign(text: str) -> str:
    return _SIGNS[text.lower()]


def _rule(pattern: str, spell: Spelling = _plain, *, before: str = "") -> Rule:
    return Rule(re.compile(f"(?P<token>{pattern})(?:{before})" if before else pattern), spell)


RULES = (
    # Words and their clitics
    _rule("[A-Za-z]{3}", before="(?i:{})".format("|".join(f"(?<={w[:3]}){w[3:]}" for w in sorted(FUSED)))),
    _rule("'[tT]", before=_either("is was")),
    _rule(_WORD, before=_CLITIC),
    _rule(r"[A-Za-z\xad]*[A-MO-Za-mo-z]\xad*+", before=_NOT),
    _rule(_WORD),
    # Words that hold an apostrophe
    _rule(f"{_APOSTROPHE}(?i:n{_APOSTROPHE}?|em|till?|cause|[2-9]0s)", _verbatim),
    _rule(f"(?i:dunkin|somethin|ol|[ldj]){_APOSTROPHE}"),
    _rule(f"[A-HJ-XZn]{_TICK}{_ALPHA}{{2,}}"),
    _rule(f"{_ALPHA}+[aeiouyAEIOUY]{_TICK}[aeiouA-Z]{_ALPHA}*"),
    _rule(_either("cont'd. cont'd nor'easter c'mon e'er s'mores ev'ry li'l nat'l") + f"|[oO]{_TICK}[oO]"),
    _rule(f"[yY]{_APOSTROPHE}", before=_ALPHA),
    # Markup and addresses
    _rule(_TAG, _unbroken),
    _rule(rf'(?i:https?)://[^ \t\n"<>|(){{}}]+{_URL_END}', _verbatim),
    _rule(rf'(?i:www)\.(?:[^ \t\n"<>|.!?(){{}},]++\.)+[A-Za-z]{{2,4}}{_URL_PATH}', _verbatim),
    _rule(rf"""(?:[^ \t\n"`'<>|!?(){{}}$,-_]++\.)+(?i:com|net|org|edu){_URL_PATH}""", _verbatim),
    _rule(rf"(?:<|(?i:&lt;))?[A-Za-z0-9]{_MAIL}]*@(?:{_MAIL}.]++\.)*{_MAIL}.]++>?", _verbatim),
    _rule(f"@[A-Za-z_][A-Za-z0-9_]*|#{_LETTER}+", _verbatim),
    _rule(_CLITIC, _quoted, before="[^A-Za-z]"),
    _rule(_NOT, _quoted, before="[^A-Za-z]"),
    # Numbers
    _rule(r"\d{1,2}[-/]\d{1,2}[-/]\d{2,4}"),
    _rule(r"[-+]?(?:\d*+(?:[.:,\xad\u066b\u066c]\d++)++|\d++)"),
    _rule(r"[\u207a\u207b\u208a\u208b]?(?:[\u2070\xb9\xb2\xb3\u2074-\u2079]+|[\u2080-\u2089]+)"),
    _rule(r"(?:\d{1,4}[- \xa0])?\d{1,4}(?:\\?/|\u2044)\d{1,4}", _unbroken),
    _rule(_either("-lrb- -rrb- -lcb- -rcb- -lsb- -rsb- c.d.s pro- anti- s&p-500 s&ls c++ c# f#")),
    _rule(f"(?i:cap{_APOSTROPHE}n|c{_APOSTROPHE}est)"),
    _rule(rf"{_CHOICE}(?:\\?/{_CHOICE}){{1,2}}"),
    _rule(r"[A-Z]*+\$"),
    # Stops that belong to their word
    _rule(r"[A-Za-z]", before=rf"\.{_SPACE}++(?:{_OPENER}|{_TAG}){_SPACE}"),
    _rule(rf"{_CLOSER}\.", before="(?s:..)"),
    _rule(rf"(?:{_INITIALS}|{_TITLE}|{_CLOSER}|[A-Za-z])\."),
    _rule(_INITIALS, before=_SPACE),
    _rule(rf"{_APOSTROPHE}[0-9]{{2}}", before=_SPACE),
    _rule(rf"{_either(_BEFORE_NUMBER)}\.", before=rf"{_SPACE}?\d"),
    _rule(rf"{_RUN}++(?:\.{_RUN}++)*\.{_EXTENSION}", _verbatim, before=f"{_SPACE}|[.?!,]"),
    *(_rule(rf"{word}\.", before=r"[,;:\u3001]") for word in (_WORD, _COMPOUND, _DOTTED_COMPOUND, _FIRM)),
    # Telephone numbers
    _rule(
        r"(?:\([0-9]{2,3}\)[ \xa0]?|\+{0,2}(?:[0-9]{2,4}[- \xa0])?[0-9]{2,4}[- \xa0])"
        r"[0-9]{3,4}[- \xa0]?[0-9]{3,5}",
        _bracketed,
    ),
    _rule(r"(?:\+{0,2}[0-9]{2,4}\.)?[0-9]{2,4}\.[0-9]{3,4}\.[0-9]{3,5}"),
    # Faces
    _rule(r"[<>]?[:;=][-o*']?[()DPdpO\\{@|\[\]]", _bracketed, before="[^A-Za-z0-9]"),
    _rule(rf"{_EYE}_{_EYE}|\({_EYE}[_.]?{_EYE}\)|\([\^x=~<>']-[\^x=~<>'`]\)", _bracketed),
    # Compounds
    _rule(_DOTTED_COMPOUND),
    _rule(_COMPOUND),
    _rule(_FIRM, _firm),
    # Punctuation and signs. What no rule matches, such as an emoji, is left out.
    _rule("'", _dropped, before=r"[A-Za-z][^ \t\n\xa0]"),
    _rule(_CLITIC, _quoted),
    _rule(_NOT, _quoted),
    _rule(r"[`\x91-\x94\xab\xbb\u2018-\u201f\u2039\u203a]{1,2}", _quoted),
    _rule(r"""''?|"|(?i:&(?:quot|apos|nbsp|md|mdash|ndash);)|\.{3,}|(?:\.[ \xa0]){2,}\.""", _dropped),
    _rule("-{1,4}", _dropped),
    _rule("|".join(f"(?i:{re.escape(sign)})" for sign in _SIGNS), _sign),
    _rule(r"-+|@+|#+|_+|\*+|(?:\\\*){1,3}|[?!]+|<<|>>|&(?i:ht|tl|ur|lr|qc|ql|qr|odq|cdq|#[0-9]+);"),
    _rule(
        r"[$%&+,./:;<=>\\^|~\xa1\xa5-\xa9\xac\xae-\xb1\xb4\xb6-\xb8\xbf\xd7\xf7\u0589\u060c\u061b\u061f\u06d4"
        r"\u0964\u0965\u0e3f\u2016\u2017\u2020-\u2023\u2030-\u2038\u203b\u203e-\u2042\u2044\u20a4\u2100-\u214f"
        r"\u2155-\u215e\u2190-\u2bff\u3001\u3002\u3012\u30fb\uff01-\uff65\uffe0\uffe1\uffe5\uffe6]"
    ),
)
