import os
import subprocess
import sys

import nltk
import pytest
from made_concepts import write_nltk_data, write_pieces

from kgcap.config.backends import load_backend
from kgcap.config.schema import Concepts
from kgcap.data.words import split_words
from kgcap.errors import KgcapError
from kgcap.extract.concepts import nltk_tagger, textblob_tagger
from kgcap.extract.concepts.tagging import Tagger


@pytest.fixture(scope="module", params=["textblob", "nltk"])
def tagger(request):
    if request.param == "nltk" and not os.environ.get("NLTK_DATA"):
        pytest.skip("set NLTK_DATA to a folder with NLTK's averaged_perceptron_tagger_eng and wordnet")
    return load_backend("concepts", Concepts(backend=request.param))


@pytest.mark.parametrize(
    ("caption", "concepts"),
    [
        # The paper's Figures 6 and 7.
        ("A dog is swimming in a pool.", "dog swim pool"),
        ("A cat is licking a piece of watermelon.", "cat lick piece watermelon"),
        ("A little girl is playing with a phone.", "girl play phone"),
        ("the children were singing songs", "child sing song"),
        ("a woman is cooking in a building", "woman cook building"),
        ("a man cuts wood with a saw", "man cut wood saw"),
        ("someone is doing 2 tricks and has a ball", "someone do trick have ball"),
        ("It\N{RIGHT SINGLE QUOTATION MARK}s a man's dog", "man dog"),
        ("a man s dog", "man dog"),
        ("...", ""),
    ],
)
def test_concepts_are_nouns_and_verbs_in_base_form(tagger, caption, concepts):
    assert tagger.concepts([caption]) == set(concepts.split())


def test_tagger_is_given_the_words_of_the_whole_caption():
    caption, seen = "The man's dog doesn't run. \"Sit,\" he says (twice), in the U.S.; it cannot.", []
    Tagger(lambda words: seen.extend(words) or ["NN"] * len(words), lambda word, _: word).concepts([caption])
    assert seen == split_words(caption)


def test_nltk_runs_on_the_folder_given(tmp_path):
    # NLTK reads WordNet once for a process, so made data needs a process of its own.
    script = (
        "import sys; from kgcap.extract.concepts.nltk_tagger import Concepts, load;"
        "print(*sorted(load(Concepts(weights=sys.argv[1])).concepts(['Dogs are chasing geese', 'a cats'])))"
    )
    command = [sys.executable, "-c", script, write_nltk_data(tmp_path)]
    assert subprocess.check_output(command, text=True).split() == ["cats", "chase", "dog", "goose"]


@pytest.mark.parametrize("damage", ["no wordnet", "cut tagger"])
def test_bad_nltk_folder_is_refused_though_a_good_one_is_installed(tmp_path, monkeypatch, damage):
    monkeypatch.setattr(nltk.data, "path", [str(write_nltk_data(tmp_path / "installed"))])
    folder = write_nltk_data(tmp_path / "given")
    if damage == "no wordnet":
        (folder / "corpora/wordnet.zip").unlink()
    else:
        next(folder.glob("taggers/*/*.weights.json")).write_text('{"bias": {')
    with pytest.raises(KgcapError, match=r"(?s)from \S+given.*nltk.downloader"):
        nltk_tagger.load(Concepts(backend="nltk", weights=str(folder)))
    assert nltk.data.path == [str(tmp_path / "installed")]


def test_a_folder_of_pieces_needs_no_download(tmp_path):
    pieces = write_pieces(tmp_path / "bert")
    assert textblob_tagger.fetch(str(pieces)) == nltk_tagger.fetch(str(pieces)) == [pieces / "vocab.txt"]
