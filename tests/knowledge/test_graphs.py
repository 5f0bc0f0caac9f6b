import tarfile
from unittest.mock import patch

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgcap
from kgcap.cli import main
from kgcap.config.schema import GeneralGraph, SpecificGraph
from kgcap.data.words import join_words, split_words
from kgcap.knowledge.general import export_general_graph, keywords
from kgcap.knowledge.specific import build_specific_graph, supported
from kgcap.knowledge.textblob_phrases import phrases
from kgcap.store import graphs
from kgcap.store.clips import Clip, write_clips
from kgcap.store.graphs import read_graph, write_graph
from kgcap.store.transcripts import Segment, write_transcripts


@pytest.fixture
def stored(tmp_path):
    clips = [
        Clip("a", "train", 0, 5, "train", ("Chop the onions.",)),
        Clip("b", "test", None, None, "test", ("a golden whisk",)),
    ]
    write_clips(tmp_path / "clips.parquet", {}, clips)
    speech = {
        "train": [Segment(0, 4, "Add black pepper."), Segment(6, 9, "More black pepper in the wok.")],
        "test": [Segment(0, 4, "Now the sesame oil.")],
    }
    write_transcripts(tmp_path / "speech.parquet", {}, speech)
    return tmp_path / "clips.parquet", [tmp_path / "speech.parquet"]


def edges(path):
    return [tuple(row.values()) for row in read_graph(path).to_pylist()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Add the Sesame Oil.", {"sesame NounNoun oil"}),
        ("a big red coffee cup", {"big AdjectiveNoun cup", "red AdjectiveNoun cup", "coffee NounNoun cup"}),
        ("The cat sits quietly, and we gently stir.", {"quietly AdverbVerb sits", "gently AdverbVerb stir"}),
        ("salt, pepper. Oil and water", set()),
        ("It's not what we're doing, I don't really know", set()),
        ("", set()),
        ("we 're using olive oil today, so do n't use butter", {"olive NounNoun oil"}),
        ("Use rice flour, and you can gently mix it", {"rice NounNoun flour", "gently AdverbVerb mix"}),
        ("one cup chicken stock, two eggs milk", {"chicken NounNoun stock"}),
        ("add onion garlic celery carrot cabbage", set()),
        ("an italian sauce from pasta dot com", {"italian AdjectiveNoun sauce"}),
        ("it smells pretty good", set()),
    ],
)
def test_phrases(text, expected):
    assert {" ".join(triple) for triple in phrases(text)} == expected


def test_the_specific_graph_counts_speech_of_all_videos_or_of_training_ones(stored, tmp_path):
    clips, speech = stored
    pepper = ("black", "AdjectiveNoun", "pepper", 2)
    build_specific_graph(speech, None, SpecificGraph(backend="textblob"), tmp_path / "g.parquet")
    assert edges(tmp_path / "g.parquet") == [pepper, ("sesame", "NounNoun", "oil", 1)]
    build_specific_graph(
        speech, clips, SpecificGraph(backend="textblob", videos="train"), tmp_path / "g.parquet"
    )
    assert edges(tmp_path / "g.parquet") == [pepper]


def test_real_speech_gives_the_names_of_ingredients(real_data, tmp_path):
    with tarfile.open(real_data / "youcook2/transcripts-untimed.tar.gz") as archive:
        texts = {file.name: archive.extractfile(file).read().decode() for file in archive}
    texts = {name: text for name, text in texts.items() if "sesame" in text}
    speech = {name: [Segment(0, 1, line) for line in text.splitlines()] for name, text in texts.items()}
    write_transcripts(tmp_path / "speech.parquet", {}, speech)
    settings = SpecificGraph(backend="textblob")
    build_specific_graph([tmp_path / "speech.parquet"], None, settings, tmp_path / "g.parquet")
    common = {edge[:3] for edge in edges(tmp_path / "g.parquet") if edge[3] >= 5}
    assert {("sesame", "NounNoun", "oil"), ("black", "AdjectiveNoun", "pepper")} <= common


def test_the_general_graph_has_the_edges_of_training_keywords_alone(stored, tmp_path):
    rows = [
        ("IsA", "en/onion/n", "en/vegetable", 2.0),
        ("IsA", "en/onion", "en/vegetable/n/wn/food", 3.5),
        ("RelatedTo", "en/spice", "en/black_pepper", 1.0),
        ("Synonym", "en/onion", "fr/oignon", 1.0),
        ("IsA", "en/whisk", "en/tool", 1.0),  # in a test caption
        ("IsA", "en/sesame", "en/seed", 1.0),  # in a test video's speech
        ("IsA", "en/wok", "en/pan", 1.0),  # spoken outside the training clip
        ("IsA", "en/the", "en/article", 1.0),
    ]
    dump = "".join(f'/a/[]\t/r/{r}\t/c/{head}\t/c/{tail}\t{{"weight": {w}}}\n' for r, head, tail, w in rows)
    (tmp_path / "assertions.csv").write_text(dump)
    export_general_graph(
        GeneralGraph(source=str(tmp_path / "assertions.csv")), *stored, tmp_path / "g.parquet"
    )
    assert edges(tmp_path / "g.parquet") == [
        ("onion", "IsA", "vegetable", 3.5),
        ("spice", "RelatedTo", "black pepper", 1),
    ]


def test_a_users_triples_stay_whole_beside_conceptnet_and_each_loss_is_told(stored, tmp_path, caplog):
    caplog.set_level("INFO")
    dump = "".join(f"/a/[]\t/r/IsA\t/c/en/{head}\t/c/en/thing\t{{}}\n" for head in ("onion", "whisk"))
    (tmp_path / "dump.csv").write_text(dump)
    (tmp_path / "mine.csv").write_text("head,relation,tail\ndining table,used for,eating\nCat,IsA,cat\n")
    files = [str(tmp_path / name) for name in ("dump.csv", "mine.csv")]

    def heads(**settings):
        export_general_graph(GeneralGraph(source=files, **settings), *stored, tmp_path / "g.parquet")
        return [edge[0] for edge in edges(tmp_path / "g.parquet")]

    assert heads() == ["dining table", "onion"]
    assert "dump.csv: dropped 1, such as 'whisk, IsA, thing', which touches no word" in caplog.text
    assert "mine.csv: dropped 1, such as 'Cat, IsA, cat', which joins a word to itself" in caplog.text
    assert heads(keywords="all") == ["onion"]
    assert heads(keywords="none") == ["dining table", "onion", "whisk"]


def test_a_phrase_heard_once_needs_support():
    usual = {(head, "AdjectiveNoun", tail): 1 for head in "abcd" for tail in "wxyz"}
    twice = {("bread", "NounNoun", "knife"): 2}
    nouns = {(head, "NounNoun", tail): 1 for head, _, tail in usual}
    assert supported(usual | twice | nouns | {("a", "AdjectiveNoun", "domen"): 1}) == usual | twice


def test_keywords_are_content_words_their_runs_and_singulars():
    assert keywords(["The cup of teas"]) == {"cup", "teas", "tea", "cup of teas", "cup of tea"}
    assert keywords(["olives, pies, knives, women"]) >= {"olive", "pie", "knife", "woman"}


def test_a_graph_loads_in_networkx_and_survives_graphml(tmp_path):
    weights = {("a <b> & é", "IsA", "c"): 1.5, ("a <b> & é", "HasA", "c"): 2.0, ("c", "IsA", "007"): 1.0}
    write_graph(tmp_path / "g.parquet", {}, weights)
    assert main(["graphml", str(tmp_path / "g.parquet"), str(tmp_path / "g.graphml")]) == 0
    for graph in kgcap.load_graph(tmp_path / "g.parquet"), nx.read_graphml(tmp_path / "g.graphml"):
        assert {(h, data["relation"], t): data["weight"] for h, t, data in graph.edges(data=True)} == weights


def test_words_are_split_and_joined():
    words = split_words("The man's dog can't sit. It\N{RIGHT SINGLE QUOTATION MARK}s 3.5 m (tall)!")
    assert words == ["the", "man", "'s", "dog", "ca", "n't", "sit", "it", "'s", "3.5", "m", "tall"]
    assert join_words(words) == "the man's dog can't sit it's 3.5 m tall"


def test_phrases_heard_too_seldom_can_be_left_out(stored, tmp_path):
    settings = SpecificGraph(backend="textblob", min_count=2)
    build_specific_graph(stored[1], None, settings, tmp_path / "g.parquet")
    assert edges(tmp_path / "g.parquet") == [("black", "AdjectiveNoun", "pepper", 2)]


NAMES = st.text("aZ é\U0001f600\uffee", max_size=2)


@given(st.lists(st.tuples(NAMES, NAMES, NAMES, st.floats(-9, 9))))
def test_each_triple_is_stored_once_in_order_with_its_highest_weight(tmp_path_factory, edges):
    path, heaviest = tmp_path_factory.getbasetemp() / "edges.parquet", {e[:3]: e for e in sorted(edges * 2)}
    with patch.object(graphs, "EDGES_AT_ONCE", 3):
        assert graphs.write_edges(path, {}, edges * 2) == len(heaviest)
    assert [tuple(row.values()) for row in read_graph(path).to_pylist()] == list(heaviest.values())
