"""Tables as Markdown, LaTeX and CSV. Whatever a user typed stays text in each."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kgcap.store.files import FORMAT_VERSION, replacing

_LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "✓": r"\checkmark{}",
    "±": r"$\pm$",
}


@dataclass
class Table:
    title: str
    header: list[str]
    groups: list[list[list[str]]]  # of lines that belong together
    labels: int  # how many columns hold text and not numbers
    headline: str = ""
    notes: list[str] = field(default_factory=list)
    printed: list[str] | None = None  # the notes for a paper's readers, if the others are for its authors


def plain(tables: Sequence[Table]) -> str:
    """For a terminal."""
    parts = []
    for table in tables:
        lines = [table.header, *(line for group in table.groups for line in group)]
        lines = [[_plain_text(cell) for cell in line] for line in lines]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        forms = [f"{'<' if at < table.labels else '>'}{width}" for at, width in enumerate(widths)]
        rows = ["  " + "  ".join(map(format, line, forms)).rstrip() for line in lines]
        notes = [f"Note: {_plain_text(note)}" for note in table.notes]
        parts.append("\n".join([_plain_text(table.title), *rows, *notes]))
    return "\n\n".join(parts) + "\n"


def markdown(tables: Sequence[Table]) -> str:
    parts = [f"<!-- kgcap table, format version {FORMAT_VERSION} -->"]
    for index, table in enumerate(tables):
        lines = [table.header, *(line for group in table.groups for line in group)]
        rows = ["| " + " | ".join(map(_markdown_text, line)) + " |" for line in lines]
        rows.insert(1, "|" + ":--|" * table.labels + "--:|" * (len(table.header) - table.labels))
        parts += [
            f"{'##' if index else '#'} {_markdown_text(table.title)}",
            table.headline and f"**{_markdown_text(table.headline)}**",
            "\n".join(rows),
            "\n".join(f"- {_unlisted(_markdown_text(note))}" for note in table.notes),
        ]
    return "\n\n".join(filter(None, parts)) + "\n"


def latex(tables: Sequence[Table]) -> str:
    lines = [f"% kgcap table, format version {FORMAT_VERSION}. Needs amssymb, booktabs and graphicx."]
    for table in tables:
        columns = "l" * table.labels + "r" * (len(table.header) - table.labels)
        lines += [
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{_latex_text(table.title)}"
            + (rf". \textbf{{{_latex_text(table.headline)}}}}}" if table.headline else "}"),
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            _latex_line(table.header),
            r"\midrule",
        ]
        for index, group in enumerate(table.groups):
            lines += [r"\addlinespace"] * (index > 0 and len(group) > 1) + [*map(_latex_line, group)]
        lines += [r"\bottomrule", r"\end{tabular}}", r"\par\smallskip\raggedright\footnotesize"]
        printed = table.notes if table.printed is None else table.printed
        lines += [rf"{_latex_text(note)}\par" for note in printed]
        lines += [f"% {_latex_text(note)}" for note in table.notes if note not in printed] + [r"\end{table*}"]
    return "\n".join(lines) + "\n"


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_csv(path: Path, records: Sequence[Mapping[str, Any]]) -> None:
    with replacing(path) as partial:
        partial.write_text(csv_text(records), encoding="utf-8", errors="backslashreplace", newline="")


def csv_text(records: Sequence[Mapping[str, Any]]) -> str:
    """A spreadsheet would run text that begins like a formula, so such text gets an apostrophe in front."""
    names, text = list(dict.fromkeys(name for record in records for name in record)), io.StringIO()
    lines: list[list[Any]] = [
        [*names, "format_version"],
        *([*map(own.get, names), FORMAT_VERSION] for own in records),
    ]
    csv.writer(text).writerows(
        [re.sub(r"^(?=\s*[=+@-])", "'", cell) if isinstance(cell, str) else cell for cell in line]
        for line in lines
    )
    return text.getvalue()


def _plain_text(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _markdown_text(text: str) -> str:
    """Brackets are left alone where they cannot make a link, and so are underscores inside a word."""
    return re.sub(r"[\\`*<|~$&#]|(?<![^\W_])_|_(?![^\W_])|\](?=[(:])", r"\\\g<0>", " ".join(text.split()))


def _unlisted(text: str) -> str:
    """So that it does not begin a list or a quotation."""
    return re.sub(r"^(\d*)([-+>.)])", r"\1\\\2", text)


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", " ".join(text.split()).translate(str.maketrans(_LATEX)))


def _latex_line(cells: Sequence[str]) -> str:
    signed = (re.sub(r"(?<!\w)(?<!-\{\})-(?=\d)", "$-$", _latex_text(cell)) for cell in cells)
    return " & ".join(signed) + r" \\"
