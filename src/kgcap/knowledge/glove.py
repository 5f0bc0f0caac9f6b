"""Word vectors from GloVe's text files, which are streamed so that only the words asked for are held."""

import io
import logging
import re
import zipfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from hashlib import sha256
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kgcap.config import checkpoints
from kgcap.config.schema import Words
from kgcap.data.delimited import MAX_LINE, line_error, read_lines, reading_text
from kgcap.errors import KgcapError
from kgcap.extract.weights.hub import hub_files

Vectors = NDArray[np.float32]

DEFAULT = "glove.6B.300d"
ABSENT_SPREAD = 0.1  # the standard deviation in a made-up vector
_AGAIN = "Download the file again, or give one word and its numbers on each line, parted by single spaces."

log = logging.getLogger(__name__)


def fetch(model: str) -> list[Path]:
    repository, (name,), _ = checkpoints.glove(model)
    remedy = "Or set `words.weights` to a copy of the file."
    try:
        files = hub_files(repository, [name])
    except KgcapError as error:
        raise KgcapError(f"Cannot download {name}. {error}\n{remedy}") from error
    if not files:
        raise KgcapError(f"{repository} has no {name}. Choose another `words.model`. {remedy}")
    return files


def load(settings: Words) -> Callable[[Sequence[str]], Vectors]:
    model = settings.model or DEFAULT
    return partial(_embed, Path(settings.weights) if settings.weights else fetch(model)[0], model)


def _embed(path: Path, model: str, words: Sequence[str]) -> Vectors:
    wanted, found, size = set(words), {}, 0
    with closing(_rows(path, model)) as rows:
        for line, word, size, numbers in rows:
            if word in wanted and word not in found:
                found[word] = _vector(path, line, numbers)
            elif not wanted:
                return np.empty((0, size), np.float32)
    if not size:
        raise KgcapError(f"{path} has no word vectors. {_AGAIN}")
    absent = sorted(wanted - set(found))
    log.info("%s lacks %d of %d words: %s", path.name, len(absent), len(wanted), " ".join(absent[:50]))
    for word in absent:
        seeded = np.random.default_rng(list(sha256(word.encode()).digest()))
        found[word] = seeded.normal(0, ABSENT_SPREAD, size).astype(np.float32)
    return np.stack([found[word] for word in words])


def _rows(path: Path, model: str) -> Generator[tuple[int, str, int, str], None, None]:
    """The line number, word, size and unparsed numbers of each vector. The first vector sets the size."""
    lines: Iterator[tuple[int, str]]
    lines = ((number, line) for number, line in enumerate(_lines(path, model), 1) if not line.isspace())
    if not (first := next(lines, None)):
        return
    if counted := re.fullmatch(r"(\d{1,9}) (\d{1,9})\s*", first[1]):  # as word2vec heads its files
        size = int(counted[2])
    else:
        numbers = first[1].partition(" ")[2].rstrip()
        size, lines = len(_vector(path, first[0], numbers)), chain([first], lines)
    rows = 0
    for number, line in lines:
        if not line.endswith("\n"):
            raise line_error(
                path,
                number,
                "no line break ends it, so the file may be cut short. Download it again, or add one.",
            )
        line = line.rstrip(" \n")
        word, _, numbers = line.partition(" ")
        if (extra := numbers.count(" ") + 1 - size) > 0:
            # A few of glove.840B's words hold spaces, as "at name@domain.com" does.
            *more, numbers = numbers.split(" ", extra)
            word = " ".join([word, *more])
            ragged = not more[-1] or re.fullmatch(r"-?\d+(\.\d+)?(e-?\d+)?", more[-1]) is not None
        else:
            ragged = extra < 0
        if ragged:
            raise line_error(path, number, f"it has {size + extra} values where {size} belong. {_AGAIN}")
        rows += 1
        yield number, word, size, numbers
    if counted and rows != int(counted[1]):
        raise KgcapError(f"{path} has {rows} vectors, but its first line says {counted[1]}. {_AGAIN}")


def _vector(path: Path, line: int, numbers: str) -> Vectors:
    try:
        vector = np.array(numbers.split(" "), np.float32)
        if not np.isfinite(vector).all():
            raise ValueError("a value is not finite")
    except ValueError as error:
        raise line_error(path, line, f"not a word and its vector ({str(error)[:100]}). {_AGAIN}") from error
    return vector


def _lines(path: Path, model: str) -> Iterator[str]:
    if path.suffix.lower() != ".zip":
        yield from read_lines(path)
        return
    try:
        with reading_text(path), zipfile.ZipFile(path) as archive:
            file = io.TextIOWrapper(archive.open(_member(path, archive, model)), encoding="utf-8-sig")
            yield from iter(partial(file.readline, MAX_LINE), "")
    except zipfile.BadZipFile as error:
        raise KgcapError(f"{path} is cut short or damaged ({error}). Download or copy it again.") from error


def _member(path: Path, archive: zipfile.ZipFile, model: str) -> str:
    """The archive's only text file, or the one named after the model."""
    texts = {
        Path(name).stem: name for name in archive.namelist() if re.search(r"(^|/)[^./][^/]*\.txt$", name)
    }
    if len(texts) == 1:
        return next(iter(texts.values()))
    if model not in texts:
        raise KgcapError(
            f"{path} has no {model}.txt. Set `words.model` to one of its text files ({', '.join(texts)}), "
            "or `words.weights` to another file."
        )
    return texts[model]
