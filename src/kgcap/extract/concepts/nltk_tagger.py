"""Tags from NLTK's averaged perceptron and base forms from WordNet. The paper's labels come from NLTK."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import nltk
from nltk.downloader import Downloader
from nltk.stem import WordNetLemmatizer
from nltk.tag import PerceptronTagger

from kgcap.config.backend import Download, File
from kgcap.config.schema import Concepts
from kgcap.errors import KgcapError
from kgcap.extract.concepts.tagging import Tagger
from kgcap.extract.concepts.wordpieces import fetch_pieces
from kgcap.extract.weights.transfer import download, matches

_NLTK = "https://raw.githubusercontent.com/nltk/nltk_data/550b6625bcef1f2abff2ff770a5a0d272c9c6b2a/packages"
NLTK_DATA = {  # by their place in an nltk_data folder
    "taggers/averaged_perceptron_tagger_eng": File(
        "NLTK's English tagger",
        url=f"{_NLTK}/taggers/averaged_perceptron_tagger_eng.zip",
        checksum="sha256:6025f530624335c67d6547d44757b357b4e79bae030a0383e9887a92c1718f0b",
        size=1_539_115,
    ),
    "corpora/wordnet": File(
        "NLTK's WordNet",
        url=f"{_NLTK}/corpora/wordnet.zip",
        checksum="sha256:cbda5ea6eef7f36a97a43d4a75f85e07fccbb4f23657d27b4ccbc93e2646ab59",
        size=10_775_600,
    ),
}


def fetch(model: str) -> list[Path]:
    """NLTK's data goes to NLTK's own folder.

    NLTK's downloader takes its addresses from an index, and so refuses a proxy. These addresses are fixed.
    """
    if model != "nltk_data":
        return [fetch_pieces(model)]
    return [file for package in NLTK_DATA for file in _installed(package) or _install(package)]


def pending(model: str) -> list[Download]:
    lacking = (file for package, file in NLTK_DATA.items() if not _installed(package))
    return [Download.at(file.what, file.url, file.size) for file in lacking]


def _installed(package: str) -> list[Path]:
    """The files that NLTK would read, unless they are damaged. A folder without its archive is the user's."""
    try:
        found = nltk.data.find(f"{package}/")
        if isinstance(found, nltk.data.ZipFilePathPointer):
            archive = Path(found.zipfile.filename)
            return (
                [archive]
                if _is_read_packed(package) and matches(archive, NLTK_DATA[package].checksum)
                else []
            )
        folder = Path(found.path)
        if (archive := folder.with_suffix(".zip")).exists():
            with zipfile.ZipFile(archive) as packed:
                names = [name for name in packed.namelist() if not name.endswith("/")]
                same = all(packed.read(name) == (folder.parent / name).read_bytes() for name in names)
            if not (same and matches(archive, NLTK_DATA[package].checksum)):
                return []
        return sorted(path for path in folder.iterdir() if path.is_file())
    except (LookupError, OSError, zipfile.BadZipFile):
        return []


def _install(package: str) -> list[Path]:
    file, folder = NLTK_DATA[package], Path(Downloader().default_download_dir(), package)
    archive, remedy = folder.with_suffix(".zip"), "set `concepts.weights` to an nltk_data folder that has it."
    try:
        if not (archive.exists() and matches(archive, file.checksum)):
            download(file.url, file.checksum, archive)
    except KgcapError as error:
        raise KgcapError(f"{file.what} is missing. {error}\nOr {remedy}") from error
    if folder.exists() or not _is_read_packed(package):
        with TemporaryDirectory(dir=folder.parent) as scratch, zipfile.ZipFile(archive) as packed:
            packed.extractall(scratch)
            shutil.rmtree(folder, ignore_errors=True)
            Path(scratch, folder.name).rename(folder)
    if not (files := _installed(package)):
        raise KgcapError(
            f"NLTK finds a damaged {package} before the one in {folder.parent}. Delete it from the other "
            f"folders of {', '.join(map(str, nltk.data.path))}, or {remedy}"
        )
    return files


def _is_read_packed(package: str) -> bool:
    return package.startswith("corpora/")


def load(settings: Concepts) -> Tagger:
    lemmatizer = WordNetLemmatizer()
    with _data_from(settings.weights):
        for package in NLTK_DATA:
            nltk.data.find(f"{package}/")
        perceptron = PerceptronTagger()
        lemmatizer.lemmatize("cats")  # WordNet is read on first use, once for the process
    return Tagger(
        lambda words: [tag for _, tag in perceptron.tag(words)],
        cache(lambda word, part: lemmatizer.lemmatize(word, {"noun": "n", "verb": "v"}[part])),
    )


@contextmanager
def _data_from(folder: str | None) -> Iterator[None]:
    """Have NLTK look in this folder alone, if one is given, and say what to do if its data is amiss."""
    usual = list(nltk.data.path)
    if folder:
        nltk.data.path[:] = [str(Path(folder).resolve())]
    try:
        yield
    except Exception as error:  # a damaged file can raise nearly anything in NLTK's readers
        names = " ".join(Path(package).name for package in NLTK_DATA)
        mend = f"python -m nltk.downloader -f -d {folder} {names}" if folder else "kgcap run downloads"
        raise KgcapError(
            f"Cannot load NLTK's data from {folder or 'its usual folders'}: {error}\n"
            f"Run `{mend}`, or set `concepts.weights` to an nltk_data folder that has both."
        ) from error
    finally:
        nltk.data.path[:] = usual
