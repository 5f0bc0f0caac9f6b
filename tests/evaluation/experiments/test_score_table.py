import csv
import json
from dataclasses import replace

import pytest
from made_runs import made_run

from kgcap.config.experiments import Experiment
from kgcap.evaluation.experiments.caveats import OFFICIAL, Official
from kgcap.evaluation.experiments.stage import make_experiment
from kgcap.evaluation.experiments.tasks import Entry, ExperimentTask, GivenPredictions
from kgcap.store.clips import Clip, write_clips
from kgcap.store.files import read_json

CLIPS = [Clip(f"v{n}", f"v{n}", None, None, "test", (f"add the spice{n} to pot{n}",)) for n in range(40)]
EXPERIMENT = Experiment(
    source="Somewhere",
    metrics=["meteor", "cider"],
    others=[{"labels": "Theirs", "dataset": "msvd", "published": [None, 12]}],
    rows={"any": {}},
)


@pytest.fixture
def entry(tmp_path, no_java):
    training = Clip("t", "t", None, None, "train", tuple(f"spice{n}" for n in range(40)))
    write_clips(tmp_path / "clips.parquet", {}, [training, *CLIPS])

    def make(name, right, value=None, format="msvd"):
        """`right` is how many clips each seed gets right."""
        runs = [
            made_run(
                tmp_path,
                f"{name}{value}{seed}",
                [
                    (clip, {"caption": clip.captions[0] if n < count else "stir"})
                    for n, clip in enumerate(CLIPS)
                ],
                format=format,
            )
            for seed, count in enumerate(right)
        ]
        return Entry(name, [name], "msvd", value, [20, 100], ["plain"], runs, "" if runs else "no data", {})

    return make


def made(folder, *entries, experiment=EXPERIMENT, supplied=True):
    make_experiment(ExperimentTask("mine", experiment, list(entries), supplied=supplied), folder)
    assert all((folder / name).stat().st_size for name in experiment.files)
    return read_json(folder / "result.json", "experiment")


def test_ours_published_and_their_difference(tmp_path, entry, monkeypatch):
    monkeypatch.setitem(OFFICIAL, "msvd", Official("MSVD", 1, len(CLIPS)))
    result = made(tmp_path, entry("plain", [3, 4, 5]), entry("better", [19, 20, 21]), entry("absent", []))
    table, tests, words = result["tables"]
    theirs, _, better, absent = table["groups"]
    assert theirs == [["Theirs", "published", "", "12.0"]]
    assert better[0][3].startswith("500.0 ±25.0 [")  # a perfect caption scores 1,000
    assert better[1:] == [["", "published", "20.0", "100.0"], ["", "difference", "", "+400.0"]]
    assert absent == [["absent", "ours", "", ""], ["", "published", "20.0", "100.0"]]
    assert "Not run: absent (no data)." in table["notes"]
    assert any("METEOR is absent" in note for note in table["notes"])

    ((cider, outside, recall),) = tests["groups"]
    assert outside[2] == "recall, outside"
    assert cider[:4] == ["better", "plain", "CIDEr-D", "higher"]
    assert (cider[4][:6], recall[2], recall[4][:5]) == ("+400.0", "recall, 1-20", "+40.0")
    assert [line[3][:5] for line in words["groups"][1]] == ["50.0 ", "100.0", "40"]
    with (tmp_path / "table.csv").open() as file:
        rows = {(row["row"], row["metric"]): row for row in csv.DictReader(file)}
    assert float(rows["better", "cider"]["difference"]) == pytest.approx(400)
    assert rows["better", "cider"]["signature"].startswith("level:micro")
    assert rows["absent", "cider"]["ours"] == rows["Theirs", "cider"]["ours"] == ""


@pytest.mark.parametrize(("format", "said"), [("msvd", "a subset"), ("table", "other data")])
def test_every_form_says_what_is_not_the_papers(tmp_path, entry, format, said):
    small = replace(entry("plain", [4], format=format), departures={"a smaller model": ["cat.width 8 (768)"]})
    result = made(tmp_path, small)
    assert [line[1] for line in result["tables"][0]["groups"][1]] == ["ours", "published"]
    assert {record["difference"] for record in result["records"]["table"]} == {None}
    for name in "table.md", "table.tex", "table.csv", "words.csv":
        assert f"Not the paper's setting: {said}, a smaller model." in (tmp_path / name).read_text()


@pytest.mark.parametrize(("source", "supplied"), [("", True), ("", False), ("My last paper", False)])
def test_an_experiment_that_is_no_papers_has_a_plain_table(tmp_path, entry, source, supplied):
    experiment = Experiment(source=source, metrics=["cider"], rows={"any": {}})
    small = replace(entry("plain", [4]), published=[], departures={"a smaller model": ["cat.width 8 (768)"]})
    table = made(tmp_path, small, experiment=experiment, supplied=supplied)["tables"][0]
    assert (table["header"], table["groups"][0][0][1][:5]) == (["Method", "CIDEr-D"], "100.0")
    for name in "table.md", "table.tex", "table.csv", "words.csv":
        assert "paper" not in (tmp_path / name).read_text()
    assert "\n% Signature" in (tmp_path / "table.tex").read_text()


@pytest.mark.parametrize("level", ["micro", "paragraph"])
def test_given_predictions_score_as_the_run_that_wrote_them(tmp_path, entry, write, level):
    plain, better = entry("plain", [4]), entry("better", [20])
    captions = json.loads((better.runs[0].folder / "predictions.json").read_text())
    path = write("theirs.json", [*captions, {"image_id": "elsewhere", "caption": "stir"}])
    given = GivenPredictions(path, "made", "msvd", "test", tmp_path / "clips.parquet", 1)
    experiment = Experiment(level=level, metrics=["rouge_l", "cider"], rows={"any": {}})
    result = made(
        tmp_path, plain, better, replace(better, name="theirs", runs=[], given=given), experiment=experiment
    )
    for name in "table", "tests", "words":
        ours, theirs = (
            [own | {"row": "", "runs": ""} for own in result["records"][name] if own["row"] == row]
            for row in ("better", "theirs")
        )
        assert ours == theirs != []
    assert "theirs: 1 of 41 predictions are not in the references" in " ".join(result["tables"][0]["notes"])


def test_rows_that_are_the_same_runs_say_so(tmp_path, entry):
    plain = entry("plain", [4])
    notes = made(tmp_path, plain, replace(plain, name="twin"))["notes"]
    assert notes[-1].startswith("plain and twin are the same runs")


def test_a_table_without_runs_says_so(tmp_path, entry):
    assert made(tmp_path, entry("plain", []))["headline"] == "Nothing here was run."


@pytest.mark.parametrize("values", [[0.5, 0], ["log", "$linear"]])
def test_a_sweep_is_drawn_and_compares_rows_at_one_value(tmp_path, entry, values):
    experiment = Experiment(rows={"any": {}}, sweep={"key": "a.b", "values": values})
    counts = {
        ("plain", values[0]): 4,
        ("plain", values[1]): 30,
        ("other", values[0]): 8,
        ("other", values[1]): 20,
    }
    entries = [replace(entry(name, [count], value), published=[]) for (name, value), count in counts.items()]
    tests = made(tmp_path, *entries, experiment=experiment)["records"]["tests"]
    gains = {test["value"]: test["difference"] for test in tests if test["metric"] == "cider"}
    assert gains == pytest.approx(dict(zip(values, [100, -250], strict=True)))
