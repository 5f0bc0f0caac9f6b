"""An accent stored apart from its letter spells the same word in every input that a model reads."""

from kgcap.data.importers.transcript_table import read_from_table
from kgcap.data.words import label_names, split_words
from kgcap.knowledge.conceptnet import read_edges

APART = "Saute\N{COMBINING ACUTE ACCENT}"
JOINED = "saut\N{LATIN SMALL LETTER E WITH ACUTE}"


def test_captions_and_labels():
    assert split_words(f"{APART} it.") == [JOINED, "it"]
    assert label_names(f"{APART}_pan") == [f"{JOINED} pan"]


def test_transcripts(tmp_path):
    path = tmp_path / "speech.csv"
    path.write_text(f"video,start,end,text\na,0,1,{APART.lower()} it\n", encoding="utf-8")
    transcripts, _ = read_from_table(path, ["a"])
    assert [segment.text for segment in transcripts["a"]] == [f"{JOINED} it"]


def test_triples(tmp_path):
    path = tmp_path / "triples.csv"
    path.write_text(f"head,relation,tail\npan,UsedFor,{APART}\n", encoding="utf-8")
    assert [edge[:3] for edge in read_edges(path)] == [("pan", "UsedFor", JOINED)]
