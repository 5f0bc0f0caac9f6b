import json
import sqlite3
from contextlib import closing

import pytest
from conceptnet_lite.db import db, load_dump_to_db

from kgcap.config.schema import GeneralGraph
from kgcap.errors import KgcapError
from kgcap.knowledge.conceptnet import read_edges
from kgcap.knowledge.general import export_general_graph
from kgcap.store.clips import Clip, write_clips
from kgcap.store.graphs import read_graph

ROWS = [
    ("IsA", "/c/en/onion/n", "/c/en/vegetable", 2.0),
    ("IsA", "/c/en/onion", "/c/en/vegetable/n/wn/food", 3.5),
    ("UsedFor", "/c/en/frying_pan", "/c/en/onion", 1),
    ("NotCapableOf", "/c/en/onion", "/c/en/cry", 0.25),
    ("dbpedia/knownFor", "/c/en/vidalia", "/c/en/onion", 0.5),
    ("Synonym", "/c/en/onion", "/c/fr/oignon", 1.0),
    ("Synonym", "/c/de/zwiebel", "/c/en/onion", 1.0),
    ("ExternalURL", "/c/en/onion", "http://example.org/wiki/onion", 1.0),
    ("IsA", "/c/en/whisk", "/c/en/tool", 1.0),
]


def build(dump, path):
    load_dump_to_db(dump, path, delete_dump=False)
    db.close()
    return path


@pytest.fixture
def sources(tmp_path):
    dump = tmp_path / "assertions.csv"
    dump.write_text("".join(f"/a/[]\t/r/{r}\t{h}\t{t}\t{json.dumps({'weight': w})}\n" for r, h, t, w in ROWS))
    return dump, build(dump, tmp_path / "my net #1.data")


def test_the_database_gives_the_graph_of_its_dump_and_is_left_alone(sources, tmp_path):
    write_clips(tmp_path / "clips.parquet", {}, [Clip("a", "a", 0, 5, "train", ("Chop the onions.",))])
    before, graphs = sources[1].read_bytes(), []
    for source in sources:
        export_general_graph(
            GeneralGraph(source=str(source)), tmp_path / "clips.parquet", [], tmp_path / "g.parquet"
        )
        graphs.append(read_graph(tmp_path / "g.parquet").to_pylist())
    assert len(graphs[0]) == 4
    assert graphs[1] == graphs[0]
    assert sources[1].read_bytes() == before


def test_a_cut_database_and_another_kind_are_named(sources, tmp_path):
    (tmp_path / "cut.db").write_bytes(sources[1].read_bytes()[:-4096])
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE edge (head, tail)")
    for name in "cut.db", "other.db":
        with pytest.raises(KgcapError, match=f"{name} is cut short, or is not a database of conceptnet-lite"):
            list(read_edges(tmp_path / name))


def test_real_dump_sample(real_data, tmp_path):
    dump = tmp_path / "assertions.csv"  # the builder writes beside its dump
    dump.write_bytes((real_data / "conceptnet/assertions-sample.csv").read_bytes())
    assert sorted(read_edges(build(dump, tmp_path / "conceptnet.db"))) == sorted(read_edges(dump))
