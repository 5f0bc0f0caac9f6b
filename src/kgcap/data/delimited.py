"""Text files and delimited tables, as people and spreadsheets save them. Everything here streams."""

import csv
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from kgcap.errors import KgcapError

MAX_LINE = 1 << 20  # characters
HEAD_LINES = 50  # a header must be among the first so many lines
DELIMITERS = "\t,;|"
SPAN_ALIASES = {
    "video": ["video id", "videoid", "video name", "video file", "video path"],
    "start": ["start time", "start (s)", "start s", "start sec", "start seconds", "begin", "from"],
    "end": ["end time", "end (s)", "end s", "end sec", "end seconds", "stop", "to"],
}

_CLOCK = re.compile(r"(?:(\d{1,3}):(?=[0-5]?\d:))?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)")
_USE_UTF8 = 'is not UTF-8 text. Save it again as UTF-8 (in a spreadsheet, as "CSV UTF-8").'
_QUOTING = (
    'Put double quotes around a cell that holds the separator or a quote, and write each " in it as "".'
)


@dataclass(frozen=True)
class Columns:
    """The columns of a kind of table. Names are in lower case, and `aliases` maps other names to them."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)

    def name(self, cell: str) -> str:
        name = " ".join(re.sub(r"[_*:#-]", " ", cell).lower().split())
        return self.aliases.get(name, name)


@dataclass(frozen=True)
class Header:
    """Where a table's header is (line 0 if it has none), and the name of each column."""

    line: int
    delimiter: str
    names: tuple[str, ...]
    ignored: tuple[str, ...] = ()


def line_error(path: Path, line: int, message: str) -> KgcapError:
    return KgcapError(f"{path}, line {line}: {message}")


@contextmanager
def reading_text(path: Path) -> Iterator[None]:
    """Name the file and the remedy when it cannot be opened, unpacked or decoded."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise KgcapError(f"{path} {_USE_UTF8}") from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise KgcapError(f"{path} is cut short or damaged ({error}). Download or copy it again.") from error
    except OSError as error:
        raise KgcapError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error


def read_lines(path: Path, at_least: int = 0) -> Iterator[str]:
    """The lines of a UTF-8 file, which is unpacked if its name ends in .gz.

    With `at_least`, whole lines come in blocks of so many characters.
    """
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with reading_text(path), opener(path, "rt", encoding="utf-8-sig") as file:
        while lines := (file.read(at_least) if at_least else "") + file.readline(MAX_LINE + 1):
            if "\0" in lines:
                raise KgcapError(f"{path} {_USE_UTF8}")
            if len(lines) > at_least + MAX_LINE:
                raise KgcapError(f"{path} has a line of over {MAX_LINE:,} characters. Give one row a line.")
            yield lines


def read_head(path: Path) -> list[str]:
    return list(islice(read_lines(path), HEAD_LINES))


def split_line(line: str, delimiter: str) -> list[str]:
    """The cells of one line, read leniently: for recognising a table, not for reading it."""
    start = line[: csv.field_size_limit()]
    return [cell.strip() for cell in next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))]


def find_header(path: Path, columns: Columns) -> Header | None:
    """The first line that names every required column. Titles and notes above it are passed over."""
    for number, line in enumerate(read_head(path), 1):
        for delimiter in DELIMITERS:
            names = tuple(map(columns.name, split_line(line, delimiter)))
            if set(columns.required) <= set(names):
                return Header(number, delimiter, names, _ignored(path, number, names, columns))
    return None


def _ignored(path: Path, line: int, names: Sequence[str], columns: Columns) -> tuple[str, ...]:
    """The columns that are not read, none of which may look like a wanted one that is absent."""
    known = columns.required + columns.optional
    for name in known:
        if names.count(name) > 1:
            raise line_error(path, line, f"two columns mean {name!r}. Remove or rename one of them.")
    absent = [name for name in known if name not in names]
    ignored = tuple(name for name in names if name and name not in known)
    for name in ignored:
        meant = [other for other in absent if name.startswith(other) or sorted(name) == sorted(other)]
        if meant := meant or get_close_matches(name[:100], absent, cutoff=0.75):
            raise line_error(
                path,
                line,
                f"unknown column {name!r}. Rename it {meant[0]!r} if it is that, and remove it if not.",
            )
    if {"start", "end"} <= set(columns.optional) and ("start" in names) != ("end" in names):
        raise line_error(path, line, "the columns `start` and `end` go together. Give both or neither.")
    return ignored


def read_rows(path: Path, header: Header) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the line number and the trimmed cells, by column name, of each row that is not empty."""
    names, width = header.names, len(header.names)
    first_named = next(index for index, name in enumerate(names) if name)  # pandas puts an index before it
    unnamed = [index for index in range(first_named, width) if not names[index]]
    lines = islice(read_lines(path), max(header.line - 1, 0), None)
    rows = _split_rows(path, lines, header.delimiter, max(header.line, 1))
    title = [cell.lower() for cell in next(rows)[1]] if header.line else None
    separator = re.compile(re.escape(header.delimiter) + r"(?![ \n])")  # unlike punctuation in a sentence
    for line, cells in rows:
        if not (text := "".join(cells)):
            continue
        if title and cells[0].lower() == title[0] and [cell.lower() for cell in cells] == title:
            continue
        if "\n" in text and any("\n" in cell and len(separator.findall(cell)) >= width - 1 for cell in cells):
            raise line_error(
                path,
                line,
                "a quoted cell runs over several lines and seems to hold whole rows. Close its quote on "
                "this line or, if it really is one cell, remove its line breaks.",
            )
        if len(cells) == width and not unnamed:
            yield line, dict(zip(names, cells, strict=True))
            continue
        # A cell that slipped into an ignored column cannot be told by its value, only by the row's width.
        ragged = header.ignored and len(cells) != width
        padded = cells + [""] * (width - len(cells))
        if ragged or any(cells[width:]) or any(padded[index] for index in unnamed):
            raise line_error(
                path,
                line,
                f"the cells {repr(cells)[:200]} do not fit the columns {', '.join(filter(None, names))}. "
                f"Give each column a name and one cell. {_QUOTING}",
            )
        yield line, dict(zip(names, padded, strict=False))


def _split_rows(
    path: Path, lines: Iterable[str], delimiter: str, first: int
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first
    try:
        for cells in reader:
            yield line, list(map(str.strip, cells))
            line = first + reader.line_num
    except csv.Error as error:
        raise line_error(
            path,
            line,
            f"a quote is not closed at the end of its cell, or the cell is too long ({error}). {_QUOTING}",
        ) from error


def uses_decimal_comma(numbers: Iterable[str]) -> bool:
    """Whether any of these has a comma that cannot be a thousands separator."""
    return any(re.fullmatch(r"(0|\d{4,})?,\d+|\d+,(\d{1,2}|\d{4,})", number) for number in numbers)


def parse_number(text: str, decimal_comma: bool = False) -> float:
    """Read 1.5, 1,5, 1,234.5 or 1.234,5, or raise ValueError with the remedy.

    1,500 is read only if the file is known to use decimal commas, and 1.500 only if it is not.
    """
    if re.fullmatch(rf"[1-9]\d{{0,2}}{'[.]' if decimal_comma else ','}\d{{3}}", text):
        whole, part = re.split("[.,]", text)
        raise ValueError(f"is ambiguous. Write {whole}{part} or {whole}{',' if decimal_comma else '.'}{part}")
    if grouped := re.fullmatch(r"[1-9]\d{0,2}([.,\s])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+", text):
        text = text.replace(grouped[1], "")
    if not text:
        raise ValueError("is empty")
    if not re.fullmatch(r"[+-]?(\d{1,20}([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?", text):
        raise ValueError("is not a plain number. Write it like 1234.5")
    return float(text.replace(",", "."))


def parse_seconds(text: str, decimal_comma: bool = False) -> float:
    """Read a number of seconds, 1:05.5 or 0:01:05, or raise ValueError with the remedy."""
    if clock := _CLOCK.fullmatch(text):
        seconds = int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    else:
        seconds = parse_number(text, decimal_comma)
    return round(seconds, 6) + 0.0  # so that 1:05.1 equals 65.1, and -0 equals 0
