import shutil

import pytest
from made_stanza import conllu, write_stanza
from stanza.resources import common
from stanza.utils.conll import CoNLL

from kgcap.config.schema import SpecificGraph
from kgcap.errors import KgcapError
from kgcap.knowledge import stanza_phrases


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_stanza(tmp_path_factory.mktemp("stanza"))


@pytest.fixture(autouse=True)
def no_download(monkeypatch):
    monkeypatch.setattr(common, "download_file", lambda url, *_: pytest.fail(f"downloads {url}"))


def load(folder, model=""):
    return stanza_phrases.load(SpecificGraph(backend="stanza", model=model, weights=folder and str(folder)))


@pytest.mark.parametrize(
    ("sentences", "expected"),
    [
        (
            ["Big/ADJ/3/amod Coffee/NOUN/3/compound cup/NOUN/0/root"],
            ["big AdjectiveNoun cup", "coffee NounNoun cup"],
        ),
        (
            ["chop/VERB/0/root up/ADP/1/compound:prt onions/NOUN/1/obj finely/ADV/1/advmod"],
            ["finely AdverbVerb chop"],
        ),
        (
            ["hot/ADJ/2/amod oil/NOUN/0/root", "Dijon/PROPN/2/compound Mustard/PROPN/0/root"],
            ["hot AdjectiveNoun oil", "dijon NounNoun mustard"],
        ),
        (["slightly/ADV/2/advmod sweet/ADJ/0/root"], []),
        (["set/VERB/0/root aside/ADP/1/compound:prt"], []),
        (["just/ADV/2/advmod add/VERB/0/root more/ADJ/4/amod salt/NOUN/2/obj"], []),
        (["twenty/NUM/2/compound five/NUM/0/root"], []),
    ],
)
def test_phrases_of_a_parse(sentences, expected):
    document = CoNLL.conll2doc(input_str=conllu(*sentences))
    assert [" ".join(triple) for triple in stanza_phrases.phrases(document)] == expected


def test_a_word_inside_a_contraction_keeps_its_place():
    rows = conllu("we/PRON/4/nsubj 're/AUX/4/aux slowly/ADV/4/advmod frying/VERB/0/root")
    document = CoNLL.conll2doc(input_str="1-2\twe're" + "\t_" * 8 + "\n" + rows)
    assert list(stanza_phrases.phrases(document)) == [("slowly", "AdverbVerb", "frying")]


def test_the_pipeline_parses_texts_in_batches(folder, monkeypatch):
    monkeypatch.setattr(stanza_phrases, "TEXTS_AT_ONCE", 3)
    parse = load(folder)
    texts = ["add the sesame oil.", "", " ", "gently stir the black pepper."]
    expected = ["sesame NounNoun oil", "gently AdverbVerb stir", "black AdjectiveNoun pepper"]
    assert [" ".join(triple) for triple in parse(texts * 2)] == expected * 2
    assert list(parse([])) == []


@pytest.mark.parametrize(
    "file", ["en/pretrain/conll17.pt", "en/depparse/combined_nocharlm.pt", "resources.json"]
)
def test_a_cut_or_missing_file_is_named(folder, tmp_path, file):
    path = shutil.copytree(folder, tmp_path / "copy") / file
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(KgcapError, match=f"(?s){path.name}.*cut short"):
        load(tmp_path / "copy")
    path.unlink()
    with pytest.raises(KgcapError, match=f"{path.name}.*stanza.download"):
        load(tmp_path / "copy")


def test_an_unknown_package_is_an_error(folder):
    with pytest.raises(KgcapError, match=r"'craft'.*specific_graph\.model.*default"):
        load(folder, "craft")


def test_only_fetch_downloads(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(common, "DEFAULT_MODEL_DIR", str(tmp_path))
    with pytest.raises(KgcapError, match=r"resources\.json"):
        load(None)

    def download(url, path, *_):
        shutil.copy(folder / ("resources.json" if url.endswith(".json") else url), path)

    monkeypatch.setattr(common, "download_file", download)
    monkeypatch.setattr(common, "expand_model_url", lambda *_: "{lang}/{filename}")
    assert stanza_phrases.fetch("default") == [
        tmp_path / p.relative_to(folder) for p in sorted(folder.rglob("*.pt"))
    ]
    assert list(load(None)(["add the sesame oil."])) == [("sesame", "NounNoun", "oil")]
