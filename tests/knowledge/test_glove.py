import gzip
import io
import logging
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_glove import WORDS, glove_text, write_glove

from kgcap.config.schema import Words
from kgcap.errors import KgcapError
from kgcap.knowledge import glove

TEXT = "the 0.5 -1 2e-3\n. . . 7 7 7\nat a@b.com 8 8 8\nat 1 2 3\n\x85 9 9 9\n10 4 5 6\n"


def load(path, model=""):
    return glove.load(Words(backend="glove", model=model, weights=str(path)))


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return write_glove(tmp_path_factory.mktemp("glove") / "glove.6B.zip")


@pytest.mark.parametrize(("model", "size"), [("", 300), ("glove.6B.50d", 50)])
def test_the_archive_gives_what_numpy_reads(archive, model, size):
    expected = np.loadtxt(io.StringIO(glove_text(size)), np.float32, usecols=range(1, size + 1))
    assert np.array_equal(load(archive, model)(WORDS), expected)
    assert load(archive, model)([]).shape == (0, size)


@pytest.mark.parametrize(
    "text", [TEXT, "6 3\n" + TEXT.replace("\n", " \n"), "\ufeff" + TEXT.replace("\n", "\r\n") + "\r\n"]
)
def test_text_files_give_the_same_vectors(tmp_path, text):
    (tmp_path / "v.txt").write_bytes(text.encode())
    (tmp_path / "v.txt.gz").write_bytes(gzip.compress(text.encode()))
    for name in "v.txt", "v.txt.gz":
        vectors = load(tmp_path / name)(["10", "at", ". . .", "the"])
        assert np.array_equal(vectors, np.float32([[4, 5, 6], [1, 2, 3], [7, 7, 7], [0.5, -1, 0.002]]))


@given(st.lists(st.sampled_from([*WORDS, "<pad>", "<unk>", "gochujang"]), min_size=1, max_size=5))
def test_a_vector_depends_on_its_word_alone(archive, words):
    embed = load(archive, "glove.6B.50d")
    assert np.array_equal(embed(words), np.concatenate([embed([word]) for word in words]))


def test_absent_words_get_small_distinct_vectors_and_are_counted(archive, caplog):
    caplog.set_level(logging.INFO)
    cat, pad, unknown = load(archive)(["cat", "<pad>", "gochujang"])
    assert 0 < np.linalg.norm(pad) < np.linalg.norm(cat) / 2
    assert abs(np.corrcoef(pad, unknown)[0, 1]) < 0.3
    assert "lacks 2 of 3 words" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no word vectors"),
        (TEXT[:-1], "line 6: .*cut short"),
        (TEXT + "cat 1 2\n", "line 7: .*2 values where 3"),
        (TEXT + "cat 1 2 3 4\n", "line 7: .*4 values where 3"),
        ("7 3\n" + TEXT, "6 vectors, but its first line says 7"),
        (TEXT.replace("1 2 3", "1 nan 3"), "line 4: .*not finite"),
        (TEXT.replace(" ", "\t"), "line 1: .*single spaces"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    (tmp_path / "v.txt").write_text(text, encoding="utf-8")
    with pytest.raises(KgcapError, match=f"v.txt.*{message}"):
        load(tmp_path / "v.txt")(["at"])


def test_a_cut_archive_and_unknown_names_are_errors(archive, tmp_path):
    (tmp_path / "cut.zip").write_bytes(archive.read_bytes()[:-100])
    with pytest.raises(KgcapError, match=r"cut\.zip is cut short"):
        load(tmp_path / "cut.zip")(["cat"])
    with pytest.raises(KgcapError, match=r"words\.model.*glove\.6B\.50d"):
        load(archive, "glove.840B.300d")(["cat"])
    with pytest.raises(KgcapError, match=r"words\.model.*glove\.6B\.300d"):
        glove.fetch("glove.6B")


def test_a_model_name_fetches_its_archive(archive, monkeypatch):
    served = {("stanfordnlp/glove", "glove.6B.zip"): [archive]}
    monkeypatch.setattr(glove, "hub_files", lambda repository, names: served[repository, *names])
    assert glove.load(Words(backend="glove", model="glove.6B.100d"))(["cat"]).shape == (1, 100)


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = tmp_path / "v.txt"
    path.write_text(glove_text() * 100, encoding="utf-8")
    tracemalloc.start()
    try:
        load(path)(["cat"])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 10
