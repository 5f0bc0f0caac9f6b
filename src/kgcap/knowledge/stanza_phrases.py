"""Phrases from Stanza's dependency parse."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import stanza
from stanza.resources import common as resources

from kgcap.config.backend import Download
from kgcap.config.schema import SpecificGraph
from kgcap.data.function_words import is_phrase_word
from kgcap.errors import KgcapError
from kgcap.extract.weights.pretrained import loading, loading_weights
from kgcap.store.graphs import Triple
from kgcap.utils.device import best_device

PROCESSORS = ("tokenize", "pos", "lemma", "depparse")
TEXTS_AT_ONCE = 256
NOUNS = ("NOUN", "PROPN")
# For each dependency, its relation and what the word modified may be. compound:prt, as in "chop up", is none.
RELATIONS = {
    "amod": ("AdjectiveNoun", NOUNS),
    "compound": ("NounNoun", NOUNS),
    "advmod": ("AdverbVerb", ("VERB",)),
}


def fetch(model: str) -> list[Path]:
    """Download an English package to Stanza's own folder, which STANZA_RESOURCES_DIR can move."""
    folder = resources.DEFAULT_MODEL_DIR
    if pending(model):
        with loading(model, "specific_graph.model"):
            stanza.download(
                "en", folder, package=model, processors=",".join(PROCESSORS), logging_level="WARN"
            )
    return sorted(_checksums(Path(folder), model))


def pending(model: str) -> list[Download]:
    with suppress(KgcapError):
        files = _checksums(Path(resources.DEFAULT_MODEL_DIR), model)
        if all(path.is_file() and _md5(path) in checksums for path, checksums in files.items()):
            return []
    # The index names the host of the models, unless STANZA_MODEL_URL does.
    models = (
        "https://huggingface.co" if resources.DEFAULT_MODEL_URL == "default" else resources.DEFAULT_MODEL_URL
    )
    return [
        Download.at("Stanza's index of models", resources.DEFAULT_RESOURCES_URL),
        Download.at(f"Stanza's English package {model}", models),
    ]


def load(settings: SpecificGraph) -> Callable[[Iterable[str]], Iterator[Triple]]:
    folder, package = Path(settings.weights or resources.DEFAULT_MODEL_DIR), settings.model or "default"
    # Stanza leaves the weights that a file lacks random, so each file must be the one that its index names.
    for path, checksums in _checksums(folder, package).items():
        if not path.is_file() or _md5(path) not in checksums:
            raise KgcapError(
                f"{path} is missing, cut short, or not the file that resources.json lists. "
                + _remedy(folder, package)
            )
    with loading_weights(
        folder, "specific_graph.weights", f"a folder of Stanza {stanza.__version__}'s models"
    ):
        pipeline = stanza.Pipeline(
            "en",
            str(folder),
            package=package,
            processors=",".join(PROCESSORS),
            download_method=None,
            device=str(best_device()),
            logging_level="WARN",
        )

    def parse(texts: Iterable[str]) -> Iterator[Triple]:
        for document in pipeline.stream((text for text in texts if text.strip()), TEXTS_AT_ONCE):
            yield from phrases(document)

    return parse


def phrases(document: Any) -> Iterator[Triple]:
    """(modifier, relation, word modified), as in (sesame, NounNoun, oil)."""
    for sentence in document.sentences:
        for word in sentence.words:
            if word.head and word.deprel in RELATIONS:
                relation, kinds = RELATIONS[word.deprel]
                modified = sentence.words[word.head - 1]
                first, second = word.text.lower(), modified.text.lower()
                if modified.upos in kinds and is_phrase_word(first) and is_phrase_word(second):
                    yield first, relation, second


def _checksums(folder: Path, package: str) -> dict[Path, set[str]]:
    """Each file that the pipeline reads, with the MD5 sums that Stanza accepts for it."""
    if not (folder / "resources.json").is_file():
        raise KgcapError(f"{folder} lacks Stanza's resources.json. {_remedy(folder, package)}")
    with loading_weights(folder / "resources.json", "specific_graph.weights", "Stanza's index of models"):
        index = resources.load_resources_json(str(folder))
        chosen = resources.maintain_processor_list(
            index, "en", None, dict.fromkeys(PROCESSORS, package.lower())
        )
        files = resources.flatten_processor_list(resources.add_dependencies(index, "en", chosen))
        entries = {folder / "en" / kind / f"{name}.pt": index["en"][kind][name] for kind, name in files}
    if absent := set(PROCESSORS) - {kind for kind, _ in files}:
        raise KgcapError(
            f"Stanza's English package {package!r} has no {', '.join(sorted(absent))} model. "
            f"Set `specific_graph.model` to one of {', '.join(index['en'].get('packages', ['default']))}."
        )
    return {path: {entry.get("md5"), entry.get("alternate_md5")} for path, entry in entries.items()}


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def _remedy(folder: Path, package: str) -> str:
    return (
        f"Get it in Python with stanza.download('en', {str(folder)!r}, package={package!r}, "
        f"processors={','.join(PROCESSORS)!r}), or correct `specific_graph.weights`."
    )
