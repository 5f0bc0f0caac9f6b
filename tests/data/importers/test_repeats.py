import pytest

from kgcap.data.importers import transcripts
from kgcap.data.importers.cues import Cue
from kgcap.data.importers.repeats import said_once
from kgcap.data.importers.spoken_text import spoken_only

SENTENCES = [
    "please add the onions to the pan",
    "stir them very very well",
    "stir them very very well",
    "done",
]
WORDS = " ".join(SENTENCES).split()


def heard(texts, seconds=0.4, gap=0):
    cues = [Cue(n * seconds, (n + 1) * seconds - gap, text) for n, text in enumerate(texts)]
    return " ".join(segment.text for segment in spoken_only(said_once(cues))).split()


def steps():
    return [(words, at) for words in map(str.split, SENTENCES) for at in range(len(words))]


@pytest.mark.parametrize(
    "mark", ["<u>{}</u>", '<font color="#00ff00">{}</font>', r"{{\1c&HFF&}}{}{{\r}}", "{{b}}{}{{/b}}"]
)
@pytest.mark.parametrize(("seconds", "gap"), [(0.4, 0), (2, 0), (1, 0.6), (5, 4), (0.02, 0)])
def test_a_highlight_moves_over_each_sentence(mark, seconds, gap):
    one = [" ".join([*words[:at], mark.format(words[at]), *words[at + 1 :]]) for words, at in steps()]
    so_far = [" ".join([mark.format(" ".join(words[: at + 1])), *words[at + 1 :]]) for words, at in steps()]
    assert heard(one, seconds, gap) == heard(so_far, seconds, gap) == WORDS


@pytest.mark.parametrize("kind", ["srt", "vtt"])
@pytest.mark.parametrize("layout", [{}, {"max_line_width": 12, "max_line_count": 2}])
def test_what_whisper_highlights_is_read_as_what_it_does_not(tmp_path, kind, layout):
    utils, segments, now = pytest.importorskip("whisper.utils"), [], 0
    for sentence in SENTENCES:
        words = []
        for n, word in enumerate(sentence.split()):
            words.append({"word": f" {word}", "start": now, "end": now + [0.3, 0, 0.9][n % 3]})
            now = words[-1]["end"] + [0, 0.02, 0, 1.5][n % 4]
        segments.append({"start": words[0]["start"], "end": now, "text": sentence, "words": words})
    read = []
    for highlight in False, True:
        utils.get_writer(kind, tmp_path)(
            {"segments": segments}, "a", {"highlight_words": highlight, **layout}
        )
        read.append(transcripts.read_file(tmp_path / f"a.{kind}", "en"))
    assert read[0] == read[1]
    assert " ".join(segment.text for segment in read[1]).split() == WORDS


def test_a_highlight_whose_tags_were_stripped():
    assert heard([SENTENCES[0]] * 7) == SENTENCES[0].split()


@pytest.mark.parametrize(("seconds", "gap"), [(0.4, 0), (1, 0.6)])
def test_sentences_that_grow(seconds, gap):
    assert heard([" ".join(words[: at + 1]) for words, at in steps()], seconds, gap) == WORDS


@pytest.mark.parametrize("letters", [1, 2, 3])
@pytest.mark.parametrize("height", [1, 2])
def test_lines_that_are_typed(letters, height):
    lines = [" ".join(WORDS[first : first + 4]) for first in range(0, len(WORDS), 4)]
    screens = [
        "\n".join([*lines[max(n + 1 - height, 0) : n], line[: at + letters]])
        for n, line in enumerate(lines)
        for at in range(0, len(line), letters)
    ]
    assert heard(screens, 0.066) == WORDS


def test_the_last_line_scrolls_out():
    lines = [" ".join(WORDS[first : first + 3]) for first in range(0, len(WORDS), 3)]
    assert heard(["\n".join(lines[max(n - 2, 0) : n + 1]) for n in range(len(lines) + 2)], 2) == WORDS


@pytest.mark.parametrize(("width", "step"), [(2, 1), (4, 1), (6, 3), (5, 2)])
@pytest.mark.parametrize("joint", [" ", "\n"])
def test_a_window_that_slides(width, step, joint):
    ends = range(step, len(WORDS) + 1, step)
    assert heard([joint.join(WORDS[max(end - width, 0) : end]) for end in ends], 1) == WORDS


@pytest.mark.parametrize("height", [2, 3])
def test_lines_that_scroll_while_the_last_one_grows(height):
    lines = [WORDS[first : first + 3] for first in range(0, len(WORDS), 3)]
    screens = [
        "\n".join(map(" ".join, [*lines[max(n + 1 - height, 0) : n], line[:count]]))
        for n, line in enumerate(lines)
        for count in (1, 2, 3)
    ]
    assert heard(screens) == WORDS


def test_chinese_that_grows_or_is_highlighted():
    text = "把洋葱放进锅里"
    assert "".join(heard([text[: at + 1] for at in range(len(text))])) == text
    assert heard([f"{text[:at]}<u>{text[at]}</u>{text[at + 1 :]}" for at in range(len(text))]) == [text]


def test_cues_that_overlap_in_time():
    cues = [Cue(0, 4, "now add the oil"), Cue(0, 4, "now add the oil"), Cue(2, 6, "add the oil and stir")]
    assert spoken_only(said_once(cues)) == [(0, 4, "now add the oil"), (4, 6, "and stir")]


@pytest.mark.parametrize(
    ("texts", "seconds"),
    [
        (["Let it go", "Let it go", "Let it go"], 1.5),
        (["very", "very", "good"], 0.1),
        (["I don't know", "I don't know what to do", "about it"], 2),
        (["now add the salt", "the salt brings out the taste", "of the soup"], 2),
        (["<v Ann>Good morning", "<v Bob>Good morning"], 1),
    ],
)
def test_what_people_repeat_stays(texts, seconds):
    assert heard(texts, seconds) == " ".join(text.rpartition(">")[2] for text in texts).split()
