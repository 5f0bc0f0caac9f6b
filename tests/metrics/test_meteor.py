import json

import pytest

from kgcap.metrics import meteor

REFERENCES = {
    "annotations": [{"image_id": "a", "caption": "a man runs"}, {"image_id": "b", "caption": "a dog"}]
}


@pytest.fixture
def run(command, write):
    files = write("predictions.json", {"a": "a man runs", "b": "a dog"}), write("references.json", REFERENCES)
    return lambda *options: command(*files, *options)


def install(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "java").write_text(text)
    (folder / "java").chmod(0o755)


def test_without_java_meteor_is_absent_with_the_remedy(no_java, run):
    scores = json.loads(run("--json"))
    assert not meteor.available()
    assert scores["meteor"] is None
    assert scores["rouge_l"] == pytest.approx(100)
    assert "Install Java" in scores["notes"][0]
    assert "METEOR absent" in " ".join(run().split())


@pytest.mark.parametrize(
    ("program", "quoted"),
    [
        ("#!/bin/sh\necho 'no runtime present' >&2\nexit 1\n", "no runtime present"),
        ("#!/bin/sh\necho 'heap too large'\n", "heap too large"),
        ("#!/bin/sh\nread line\necho 1.0 2.0\n", "no message"),
        ("not a program", "does not start"),
    ],
)
def test_broken_java_costs_only_meteor(no_java, run, program, quoted):
    install(no_java, program)
    scores = json.loads(run("--json"))
    assert (scores["meteor"], round(scores["bleu1"])) == (None, 100)
    assert quoted in scores["notes"][0]


def test_java_home_is_looked_in(no_java, monkeypatch, tmp_path):
    (tmp_path / "jdk").mkdir()
    install(tmp_path / "jdk" / "bin", "#!/bin/sh\n")
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "jdk"))
    assert meteor.available()


def test_without_the_jar_the_note_names_its_package(no_java, monkeypatch, run):
    install(no_java, "#!/bin/sh\n")
    monkeypatch.setattr(meteor, "find_spec", lambda name: None)
    assert not meteor.available()
    assert "pip install pycocoevalcap" in run()
