import argparse
import json
import re
import shutil
from pathlib import Path

import pytest
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer import ptbtokenizer

from kgcap.cli import score


@pytest.fixture(scope="session")
def java():
    if not shutil.which("java"):
        pytest.skip("pycocoevalcap's tokenizer and METEOR need Java on PATH")


@pytest.fixture
def oracle_tokenize(java, monkeypatch, tmp_path):
    """pycocoevalcap's tokenizer, from a list of captions to a list of strings."""
    # It writes beside its own module, so it is told that the module lies in a scratch folder.
    jar = Path(ptbtokenizer.__file__).with_name(ptbtokenizer.STANFORD_CORENLP_3_4_1_JAR)
    (tmp_path / jar.name).symlink_to(jar)
    monkeypatch.setattr(ptbtokenizer, "__file__", str(tmp_path / "ptbtokenizer.py"))

    def tokenize(captions):
        # A line separator inside a caption would move all later captions to the wrong ids.
        lines = [{"caption": re.sub("[\r\v\f\x85\u2028\u2029]", " ", caption)} for caption in captions]
        tokenized = ptbtokenizer.PTBTokenizer().tokenize({0: lines})[0]
        assert len(tokenized) == len(captions)
        return tokenized

    return tokenize


@pytest.fixture(scope="session")
def oracle_metrics():
    """pycocoevalcap's metrics that need no Java, on tokenized strings, under kgcap's keys."""

    def compute(candidates, references):
        pair = dict(enumerate(references)), {item: [text] for item, text in enumerate(candidates)}
        bleus = Bleu(4).compute_score(*pair, verbose=0)[0]
        scores = {f"bleu{order}": value for order, value in enumerate(bleus, start=1)}
        scores |= {"rouge_l": Rouge().compute_score(*pair)[0], "cider": Cider().compute_score(*pair)[0]}
        return {key: 100 * float(value) for key, value in scores.items()}

    return compute


@pytest.fixture
def write(tmp_path):
    def write_json(name, content):
        (tmp_path / name).write_text(json.dumps(content), encoding="utf-8")
        return tmp_path / name

    return write_json


@pytest.fixture
def command(capsys):
    """Run `kgcap score` and return what it prints."""

    def run(*arguments):
        parser = argparse.ArgumentParser()
        score.register(parser.add_subparsers())
        parsed = parser.parse_args(["score", *map(str, arguments)])
        capsys.readouterr()
        parsed.run(parsed)
        return capsys.readouterr().out

    return run


@pytest.fixture
def scores_of(command):
    return lambda *arguments: json.loads(command(*arguments, "--json", "--no-meteor"))
