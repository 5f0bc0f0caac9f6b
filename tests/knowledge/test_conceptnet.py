import gzip
import json
import tracemalloc

import pytest

from kgcap.errors import KgcapError
from kgcap.knowledge import conceptnet
from kgcap.knowledge.conceptnet import read_edges

EDGES = [("frying pan", "UsedFor", "cook", 2.5), ("knife", "AtLocation", "kitchen", 1.0)]


def assertion(relation, head, tail, **details):
    return f"/a/[/r/{relation}/,{head}/,{tail}/]\t/r/{relation}\t{head}\t{tail}\t{json.dumps(details)}\n"


DUMP = (
    assertion("Synonym", "/c/de/messer", "/c/en/knife", weight=1.0)
    + assertion("UsedFor", "/c/en/frying_pan/n/wn/artifact", "/c/en/cook/v", weight=2.5)
    + assertion("RelatedTo", "/c/en/cook/n", "/c/en/cook/v", weight=1.0)
    + assertion("AtLocation", "/c/en/knife", "/c/en/kitchen")
    + assertion("Synonym", "/c/en/knife", "/c/enm/knyf", weight=1.0)
    + assertion("ExternalURL", "/c/en/knife", "http://example.org/knife", weight=1.0)
)


def read(tmp_path, content, name="edges.csv"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_edges(path))


@pytest.mark.parametrize(
    "content",
    [
        DUMP,
        DUMP.replace("\n", "\r\n"),
        "head,relation,tail,weight\nFrying_Pan,UsedFor,cook,2.5\nknife,at location,kitchen,\nx,IsA,X,1",
        "\ufeffTitle\n\nTail;Weight;Rel;Head\ncook;2,5;UsedFor;frying pan\nkitchen;1,000;AtLocation;knife",
        "UsedFor\tfrying pan\tcook\t2.5\n\nAtLocation\tknife\tkitchen\t1\n",
        "/c/en/frying_pan/n,/r/UsedFor,/c/en/cook,2.5\nknife,AtLocation,kitchen,1\n/c/fr/chat,IsA,pet,1",
    ],
)
def test_sources_give_the_same_edges(tmp_path, content):
    assert read(tmp_path, content) == EDGES
    assert read(tmp_path, gzip.compress(content.encode()), "edges.csv.gz") == EDGES


def test_a_header_allows_any_relation(tmp_path):
    assert read(tmp_path, "head,relation,tail\nsalt,GoesWith,egg") == [("salt", "GoesWith", "egg", 1.0)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "Add a first line"),
        ("salt,GoesWith,egg", "Add a first line"),
        ("synonym,IsA,word", "Add a first line"),
        ("knife,tool,IsA", "Add a first line"),
        ("1,IsA,knife,tool", "Add a first line"),
        pytest.param("IsA,a,b\n" * 60 + "knife,IsA,tool", "line 61: 'knife' is not a Con", id="late swap"),
        ("head,relation,tail,wieght\na,IsA,b,2", "line 1: .*Rename it 'weight'"),
        ("head,relation,tail,weight\na,IsA,b,nan", "line 2: the weight 'nan'"),
        ("head,relation,tail\na,IsA,b\na,IsA", "line 3: .*lacks a part"),
        ("head,relation,tail\na,IsA,b, c", "line 2: .*double quotes"),
        (DUMP.splitlines()[0], "no edge between two English"),
        (DUMP[:-10], "line 6: .*cut short"),
    ],
)
def test_unusable_sources_are_named(tmp_path, content, message):
    with pytest.raises(KgcapError, match=f"edges.csv.*{message}"):
        read(tmp_path, content)


@pytest.mark.parametrize("block", [1, 100, 333])
def test_the_dumps_edges_and_line_numbers_do_not_depend_on_its_blocks(tmp_path, monkeypatch, block):
    monkeypatch.setattr(conceptnet, "BLOCK", block)
    assert read(tmp_path, DUMP * 9) == EDGES * 9
    with pytest.raises(KgcapError, match="line 32: "):
        read(tmp_path, DUMP * 5 + DUMP.replace("2.5", "NaN") + DUMP)
    with pytest.raises(KgcapError, match="line 30: "):
        read(tmp_path, (DUMP * 5)[:-10])


def test_a_truncated_gzip_is_an_error(tmp_path):
    with pytest.raises(KgcapError, match=r"edges.gz is cut short"):
        read(tmp_path, gzip.compress(DUMP.encode() * 500)[:-20], "edges.gz")


@pytest.mark.parametrize(
    "rows", [DUMP, "UsedFor\tpan\tcook\nIsA\tknife\t" + "long " * 100 + "\n"], ids=["dump", "table"]
)
def test_memory_does_not_grow_with_the_file(tmp_path, rows):
    path = tmp_path / "edges.tsv"
    path.write_text(rows * 4000)
    tracemalloc.start()
    try:
        count = sum(1 for _ in read_edges(path))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 8000
    assert peak < path.stat().st_size / 5


def test_a_relation_is_one_however_it_is_typed(tmp_path):
    typed = ["IsA.", "\uff29sA", "caf\xe9", "cafe\u0301"]
    (tmp_path / "t.csv").write_text("head,relation,tail\n" + "".join(f"a,{r},b\n" for r in typed), "utf-8")
    assert [edge[1] for edge in read_edges(tmp_path / "t.csv")] == ["IsA", "IsA", "caf\xe9", "caf\xe9"]


def test_real_dump_sample(real_data):
    path = real_data / "conceptnet/assertions-sample.csv"
    pairs = [
        [node.split("/") for node in line.split("\t")[2:4]]
        for line in path.read_text(encoding="utf-8").splitlines()
    ]
    edges = list(read_edges(path))
    assert len(pairs) == 764
    assert len(edges) == sum(a[:3] == b[:3] == ["", "c", "en"] and a[3] != b[3] for a, b in pairs)


def test_real_triple_table(real_data):
    path = real_data / "conceptnet/english-100k.tsv"
    lines = path.read_text(encoding="utf-8").splitlines()
    rows = [[" ".join(cell.split()) for cell in line.split("\t")] for line in lines]
    assert len(rows) == 100_000
    assert list(read_edges(path)) == [(head, name, tail, 1.0) for name, head, tail in rows if head != tail]
