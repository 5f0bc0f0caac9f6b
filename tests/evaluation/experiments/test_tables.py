import csv
import shutil
import string
import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kgcap.evaluation.experiments.tables import Table, latex, markdown, write_csv

PIECES = [*string.punctuation, "a", " ", "\n", "é", "<b>", "&amp;", "[x](y)", "~~", "__"]
texts = st.lists(st.sampled_from(PIECES), max_size=8).map(lambda parts: "".join(parts) + "z")


@given(texts)
@example("1. z")
@example("- z")
@example("> z")
@example("[x] z")
def test_text_stays_text_in_markdown(text):
    table = Table(text, [text, text], [[[text, text]]], 1, text, [text])
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown([table]))
    inline = [[part for part in token.children if part.content] for token in tokens if token.type == "inline"]
    assert [[(part.type, part.content) for part in own] for own in inline] == [
        [("text", " ".join(text.split()))]
    ] * 7


def test_text_stays_text_in_latex(tmp_path):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("put pdflatex and pdftotext on PATH")
    odd = [r"\input{absent}", "[3pt]", "*star", "50%&#1", "$x$", "a<b>c|d", "--flag", "café"]
    table = Table(odd[0], ["Row", "x_y^~"], [[[text, "-1.0 ±2"], ["✓", ""]] for text in odd], 1, odd[3], odd)
    (tmp_path / "table.tex").write_text(latex([table, table]))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{amssymb,booktabs,graphicx}\begin{document}\input{table}\end{document}"
    )
    subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True, stdin=subprocess.DEVNULL
    )
    printed = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path, text=True)
    assert all(printed.count(text) >= 4 for text in odd[:-1]), printed


def test_a_minus_sign_is_no_hyphen_in_latex():
    written = latex([Table("t", ["1-20"], [[["-0.1 [-0.3, -0.1]"]]], 0)])
    assert "$-$0.1 {[}$-$0.3, $-$0.1{]}" in written
    assert "\n1-20 " in written


def test_text_is_no_formula_in_csv_and_numbers_stay_numbers(tmp_path):
    write_csv(
        tmp_path / "t.csv", [{"row": text, "ours": -1.5, "low": None} for text in ("=1+1", "@a", 'b,"\nc')]
    )
    with (tmp_path / "t.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [
            ["row", "ours", "low", "format_version"],
            *([text, "-1.5", "", "1"] for text in ("'=1+1", "'@a", 'b,"\nc')),
        ]
