"""Tags from NLTK's averaged perceptron and base forms from WordNet. The paper's labels come from NLTK."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import nltk
from nltk.stem import WordNetLemmatizer
from nltk.tag import PerceptronTagger

from kgcap.concepts.tagging import Tagger
from kgcap.concepts.wordpieces import fetch_pieces
from kgcap.config import Concepts
from kgcap.errors import KgcapError

PACKAGES = {"averaged_perceptron_tagger_eng": "taggers", "wordnet": "corpora"}


def fetch(model: str) -> list[Path]:
    """NLTK's data goes to NLTK's own folder, and its downloader checks it against the published checksums."""
    if model != "nltk_data":
        return [fetch_pieces(model)]
    files = []
    for package, kind in PACKAGES.items():
        try:
            nltk.download(package, quiet=True, raise_on_error=True)
            found = nltk.data.find(f"{kind}/{package}/")
        except (OSError, ValueError, LookupError) as error:
            raise KgcapError(
                f"Cannot download NLTK's {package}: {error}\n"
                "Check the network, or set `concepts.weights` to an nltk_data folder that has it."
            ) from error
        if isinstance(found, nltk.data.ZipFilePathPointer):
            files.append(Path(found.zipfile.filename))
        else:
            files += sorted(path for path in Path(found.path).iterdir() if path.is_file())
    return files


def load(settings: Concepts) -> Tagger:
    lemmatizer = WordNetLemmatizer()
    with _data_from(settings.weights):
        for package, kind in PACKAGES.items():
            nltk.data.find(f"{kind}/{package}/")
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
        option = f"-d {folder} " if folder else ""
        raise KgcapError(
            f"Cannot load NLTK's data from {folder or 'its usual folders'}: {error}\n"
            f"Run `python -m nltk.downloader -f {option}{' '.join(PACKAGES)}`, "
            "or set `concepts.weights` to an nltk_data folder that has both."
        ) from error
    finally:
        nltk.data.path[:] = usual
