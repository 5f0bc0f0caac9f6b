"""NLTK's data from a server of our own, through a proxy of our own."""

import hashlib
import http.client
import shutil
import threading
import urllib.request
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import nltk
import pytest
from made_concepts import write_nltk_data

from kgcap.errors import KgcapError
from kgcap.extract.concepts import nltk_tagger
from kgcap.extract.concepts.nltk_tagger import NLTK_DATA

TAGGER, WORDNET = NLTK_DATA


@contextmanager
def serving(handler):
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The server's name is known to the proxy alone."""
    state = SimpleNamespace(served=write_nltk_data(tmp_path / "served"), own=tmp_path / "own", asked=[])
    shutil.make_archive(state.served / TAGGER, "zip", state.served / "taggers", Path(TAGGER).name)
    state.own.mkdir()
    monkeypatch.setattr(nltk.data, "path", [str(state.own)])
    for package, file in NLTK_DATA.items():
        checksum = f"sha256:{hashlib.sha256((state.served / f'{package}.zip').read_bytes()).hexdigest()}"
        url = f"http://data.invalid/{package}.zip"
        monkeypatch.setitem(NLTK_DATA, package, replace(file, url=url, checksum=checksum))

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path)
            onward = http.client.HTTPConnection("127.0.0.1", port)
            onward.request("GET", urlsplit(self.path).path)
            answer = onward.getresponse()
            self.send_response(answer.status)
            self.end_headers()
            self.wfile.write(answer.read())
            onward.close()

    with serving(partial(SimpleHTTPRequestHandler, directory=state.served)) as port, serving(Proxy) as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy}")
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setattr(urllib.request, "_opener", None)  # it keeps the proxies of its first use
        yield state


def test_the_data_comes_through_a_proxy_once_and_again_if_it_is_damaged(site):
    assert [download.host for download in nltk_tagger.pending("nltk_data")] == ["data.invalid"] * 2
    files = nltk_tagger.fetch("nltk_data")
    expected = {file: (site.served / file.relative_to(site.own)).read_bytes() for file in files}
    assert len(expected) == 4 and expected == {file: file.read_bytes() for file in files}
    assert nltk.tag.PerceptronTagger().tag(["cats"]) == [("cats", "NN")]
    assert nltk_tagger.fetch("nltk_data") == files and not nltk_tagger.pending("nltk_data")
    assert site.asked == [file.url for file in NLTK_DATA.values()]

    for file in files[0], files[-1]:
        file.write_bytes(file.read_bytes()[:-1])
    assert {file: file.read_bytes() for file in nltk_tagger.fetch("nltk_data")} == expected


def test_another_archive_is_refused_with_the_way_round(site):
    shutil.copy(site.served / f"{TAGGER}.zip", site.served / f"{WORDNET}.zip")
    with pytest.raises(KgcapError, match=r"(?s)wordnet\.zip does not have its published.*concepts\.weights"):
        nltk_tagger.fetch("nltk_data")
    assert not list(site.own.glob("corpora/*"))
