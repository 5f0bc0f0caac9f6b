"""METEOR 1.5 (Denkowski and Lavie 2014), by the official jar that the pycocoevalcap package holds."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO

import numpy as np

from kgcap.errors import KgcapError
from kgcap.metrics.ngrams import Floats

Tokens = Sequence[str]

INSTALL_JAVA = (
    "Install Java (`apt install default-jre-headless` or `conda install -c conda-forge openjdk`) "
    "and put it on PATH, or set JAVA_HOME."
)
# The jar's parameters for English. The weights are those of exact, stem, synonym and paraphrase matches.
ALPHA, BETA, GAMMA, DELTA, WEIGHTS = 0.85, 0.2, 0.6, 0.75, (1.0, 0.6, 0.8, 0.6)
_SEPARATOR = "|||"
_JAVA_OPTIONS = (
    "-Xmx2G",
    "-XX:+UseSerialGC",  # the others start a thread for each core of the machine
    "-XX:-UsePerfData",
    "-Dfile.encoding=UTF-8",
    # The jar reads its own numbers back by the locale's rules, and fails on a decimal comma.
    *(f"-Duser.language{category}=en" for category in ("", ".format")),
    *(f"-Duser.country{category}=US" for category in ("", ".format")),
)


class MeteorUnavailableError(KgcapError):
    """The jar could not be run. The other metrics do not depend on it."""


def available() -> bool:
    """Tell whether Java and the jar are installed, without starting either."""
    return _find_java() is not None and _find_jar() is not None


def counts(rows: Sequence[str]) -> Floats:
    """The jar's counts in a form that adds up: as in its own sum, a perfect match has no chunk."""
    values = np.array([row.split() for row in rows], float)
    perfect = (values[:, -2:] == values[:, :2]).all(axis=1) & (values[:, -3] == 1)
    values[perfect, -3] = 0
    return values


def from_sums(sums: Floats) -> Floats:
    """The score, times 100, of each row of summed counts. Resampling needs too many to ask the jar."""
    lengths, function_words = sums[..., :2], sums[..., 2:4]  # each of the candidate and the reference
    stages = sums[..., 4:20].reshape(*sums.shape[:-1], len(WEIGHTS), 2, 2)
    matched = np.einsum("...skt,s,k->...t", stages, WEIGHTS, (DELTA, 1 - DELTA))
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = matched / (DELTA * (lengths - function_words) + (1 - DELTA) * function_words)
        mean = 1 / ((1 - ALPHA) / shares[..., 0] + ALPHA / shares[..., 1])
        fragmentation = sums[..., -3] / sums[..., -2:].mean(axis=-1)
    return np.nan_to_num(100 * mean * (1 - GAMMA * fragmentation**BETA))


class Meteor:
    """A running jar. It takes seconds to load, so one serves all the scores of a command."""

    def __init__(self, requests: IO[bytes], answers: IO[bytes], log: IO[bytes]) -> None:
        self._requests, self._answers, self._log = requests, answers, log
        self._known: dict[tuple[str, ...], str] = {}

    def statistics(self, candidates: Sequence[Tokens], references: Sequence[Sequence[Tokens]]) -> list[str]:
        """Return each item's alignment counts, as the jar writes them."""
        rows = []
        for candidate, group in zip(candidates, references, strict=True):
            texts = tuple(_one_field(tokens) for tokens in (*group, candidate))
            if texts not in self._known:
                (self._known[texts],) = self._ask("SCORE", texts, answers=1)
            rows.append(self._known[texts])
        return rows

    def aggregate(self, rows: Sequence[str]) -> float:
        """Return the corpus score, times 100. It comes from the summed counts and is no mean of the items."""
        return 100 * float(self._ask("EVAL", rows, answers=len(rows) + 1)[-1])

    def _ask(self, verb: str, fields: Sequence[str], answers: int) -> list[str]:
        # A jar that has ended gives no answer, and that is reported below with its own words.
        with suppress(BrokenPipeError):
            self._requests.write(f" {_SEPARATOR} ".join([verb, *fields]).encode(errors="replace") + b"\n")
            self._requests.flush()
        return [self._read_numbers() for _ in range(answers)]

    def _read_numbers(self) -> str:
        line = self._answers.readline().decode(errors="replace").strip()
        with suppress(ValueError):
            if [float(number) for number in line.split()]:
                return line
        self._log.seek(0)
        said = " ".join(f"{line} {self._log.read().decode(errors='replace')}".split())[:300]
        raise MeteorUnavailableError(
            f"Java failed to run the METEOR jar ({said or 'no message'}). It needs up to 2 GB of memory "
            f"and a working `java -version`. {INSTALL_JAVA}"
        )


@contextmanager
def running() -> Iterator[Meteor]:
    """Start the jar, and end it with the block."""
    java, jar = _find_java(), _find_jar()
    if java is None:
        raise MeteorUnavailableError(f"Java was not found. {INSTALL_JAVA}")
    if jar is None:
        raise MeteorUnavailableError("The METEOR jar was not found. Run `pip install pycocoevalcap==1.2`.")
    command = [java, *_JAVA_OPTIONS, "-jar", str(jar), "-", "-", "-stdio", "-l", "en", "-norm"]
    with tempfile.TemporaryFile() as log:
        try:
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        except OSError as error:
            raise MeteorUnavailableError(f"{java} does not start ({error}). {INSTALL_JAVA}") from error
        assert process.stdin and process.stdout
        try:
            yield Meteor(process.stdin, process.stdout, log)
        finally:
            process.kill()
            with suppress(BrokenPipeError):
                process.stdin.close()
            process.stdout.close()
            process.wait()


def _one_field(tokens: Tokens) -> str:
    """Join tokens into text that holds neither the jar's field separator nor anything that ends a line."""
    return " ".join(" ".join(tokens).replace(_SEPARATOR, "").splitlines())


def _find_java() -> str | None:
    home = os.environ.get("JAVA_HOME")
    return shutil.which("java") or (shutil.which("java", path=Path(home, "bin")) if home else None)


def _find_jar() -> Path | None:
    package = find_spec("pycocoevalcap")
    folders = package.submodule_search_locations if package else None
    jars = (Path(folder, "meteor", "meteor-1.5.jar") for folder in folders or ())
    return next((jar for jar in jars if jar.is_file()), None)
