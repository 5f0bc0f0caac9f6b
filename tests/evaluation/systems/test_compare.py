import csv
import io
import json
from pathlib import Path

import pytest
from pycocoevalcap.cider.cider import Cider

import kgcap
from kgcap.cli import main
from kgcap.errors import KgcapError
from kgcap.evaluation.systems.comparing import file_names

REFERENCES = {f"v{n}": [f"add the spice{n} to pot{n}", f"add the herb{n} now"] for n in range(24)}


def system(right):
    return {name: own[0] if n < right else "add the salt" for n, (name, own) in enumerate(REFERENCES.items())}


def compare(systems, references=REFERENCES, **options):
    return kgcap.compare(systems, references, meteor=False, **options)


@pytest.fixture
def run(write, capsys):
    files = [write("base.json", system(2)), write("=good_1.json", system(12))]

    def command(*arguments):
        words = [*files, "--references", write("r.json", REFERENCES), "--no-meteor", *arguments]
        return main(["compare", *map(str, words)]), "".join(capsys.readouterr())

    return command


def test_each_system_is_scored_as_alone_and_tested_against_the_first():
    systems = {"base": system(2), "good": system(12), "close": system(8), "same": system(2)}
    comparison = compare(systems, metrics=["cider", "rouge_l"])
    for own, predictions in zip(comparison.systems, systems.values(), strict=True):
        assert own.items() >= kgcap.score(predictions, REFERENCES, meteor=False).items()
        assert own["intervals"]["cider"][0] < own["cider"] < own["intervals"]["cider"][1]
    good, close, same = (test for test in comparison.tests if test["metric"] == "cider")
    assert good["difference"] == pytest.approx(
        comparison.systems[1]["cider"] - comparison.systems[0]["cider"]
    )
    assert 0 < good["low"] < good["difference"] < good["high"]
    assert [(test["p"], test["p_holm"], test["verdict"]) for test in (good, close, same)] == [
        (2 / 2**10, 6 * 2 / 2**10, "higher"),
        (2 / 2**6, 4 * 2 / 2**6, "no clear effect"),
        (1, 1, "no clear effect"),
    ]


def test_each_clips_cider_is_pycocoevalcaps():
    captions = system(5)
    expected = Cider().compute_score(REFERENCES, {name: [text] for name, text in captions.items()})[1]
    comparison = compare([captions])
    assert {clip["id"]: clip["caption"] for clip in comparison.clips} == captions
    assert [clip["cider"] for clip in comparison.clips] == pytest.approx(100 * expected)
    assert (comparison.references, comparison.tests) == (REFERENCES, [])


def test_rare_words_are_counted_in_the_training_captions_or_else_in_the_references(write):
    own = compare([system(12)])
    assert (own.words_counted_in, own.systems[0]["rare_recall"]) == ("the references", pytest.approx(100 / 3))
    training = {"t": ["spice0 spice1 spice2 spice20", *["pot0"] * 21]}
    split = [("test", REFERENCES), ("train", training)]
    both = {
        "videos": [{"video_id": name, "split": part} for part, videos in split for name in videos],
        "sentences": [
            {"video_id": name, "caption": text} for _, own in split for name in own for text in own[name]
        ],
    }
    for own in compare([system(12)], training=training), compare([system(12)], both):
        assert (own.words_counted_in, own.systems[0]["rare_recall"]) == ("the training captions", 75)


def test_clips_that_one_system_lacks_are_left_out_for_all():
    fewer = dict(list(system(12).items())[4:])
    comparison = compare({"all": system(12), "fewer": fewer})
    assert [own["cider"] for own in comparison.systems] == [
        kgcap.score(fewer, REFERENCES, meteor=False)["cider"]
    ] * 2
    assert comparison.notes[0].startswith("all: Only the 20 clips that every system captioned")


def test_a_paragraph_is_missing_as_empty_text_unless_only_the_covered_are_scored():
    whole, half = system(24), dict(list(system(24).items())[:12])
    scores = kgcap.score(half, REFERENCES, level="paragraph", meteor=False)
    assert (scores["rouge_l"], scores["paragraph_covered"]["rouge_l"]) == pytest.approx((50, 100))
    for covered, expected in (False, -50), (True, 0):
        (test,) = compare([whole, half], level="paragraph", metrics=["rouge_l"], covered=covered).tests
        assert test["difference"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("systems", "options", "message"),
    [
        ([], {}, "0 systems were given"),
        ([{"v0": "a"}, {"v1": "a"}], {}, "No clip has a prediction in all of"),
        ([system(1), {"v0": 7}], {}, "system 2 is not a predictions file"),
        ([system(1)], {"metrics": ["soda_c"]}, "'soda_c' is not a metric of the micro level"),
        ([system(1)], {"level": "word"}, "'word' is not a level"),
        ([system(1)], {"references": []}, "No references were given"),
        ([system(1)], {"references": {"v0": [None]}}, "not in an annotation format"),
    ],
)
def test_what_cannot_be_compared_is_refused(systems, options, message):
    with pytest.raises(KgcapError, match=message):
        compare(systems, **options)


def test_one_video_shows_no_effect():
    comparison = compare([{"v0": "stir"}, {"v0": REFERENCES["v0"][0]}], metrics=["rouge_l"])
    assert [(test["difference"], test["low"], test["p"]) for test in comparison.tests] == [(100, None, 1)]
    assert "too narrow" in str(comparison)


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("x/a.json b.json", ["a", "b"]),
        ("runs/a/predictions.json runs/b/predictions.json", ["a", "b"]),
        ("a/test.json b/test.json", ["a/test.json", "b/test.json"]),
        ("a/x/p.json b/x/p.json", ["a/x/p.json", "b/x/p.json"]),
        ("a.json a.json", ["a", "a (2)"]),
    ],
)
def test_files_get_names_that_tell_them_apart(paths, names):
    assert file_names([*map(Path, paths.split())]) == names


def test_every_form_gives_the_same_figures(run, tmp_path):
    printed = json.loads(run("--json", "--clips", tmp_path / "clips.csv")[1])
    assert [own["name"] for own in printed["systems"]] == ["base", "=good_1"]
    (test,) = (test for test in printed["tests"] if test["metric"] == "cider")
    cell = "{difference:+.2f} [{low:.2f}, {high:.2f}]".format_map(test)
    assert cell in run()[1]
    assert f"| {cell} | 0.002 |" in run("--markdown")[1]
    assert cell.replace("[", "{[}").replace("]", "{]}") + " & 0.002 &" in run("--latex")[1]
    rows = {(row["system"], row["metric"]): row for row in csv.DictReader(io.StringIO(run("--csv")[1]))}
    assert float(rows["'=good_1", "cider"]["difference_low"]) == test["low"]
    with (tmp_path / "clips.csv").open() as file:
        ciders = [float(row["cider"]) for row in csv.DictReader(file) if row["system"] == "base"]
    assert sum(ciders) / 24 == pytest.approx(printed["systems"][0]["cider"])


def test_names_are_one_for_each_system_and_no_input_is_overwritten(run, tmp_path):
    assert "Differences from Theirs" in run("--names", "Theirs", "Ours")[1]
    assert run("--names", "A", "A") == (1, "error: --names needs 2 different names, one for each system.\n")
    assert "would overwrite" in run("--clips", tmp_path / "base.json")[1]


def test_two_published_systems(real_data):
    files = [real_data / f"msrvtt/predictions/msrvtt-test-{name}.json" for name in ("ar-b", "nacf")]
    comparison = compare(
        files, real_data / "msrvtt/annotations/test_videodatainfo.json.zip", metrics=["cider"]
    )
    (test,) = comparison.tests
    assert [own["cider"] for own in comparison.systems] == pytest.approx([49.08, 51.43], abs=0.005)
    assert (test["low"], test["high"]) == pytest.approx((1.25, 3.5), abs=0.1)
    assert test["p"] < 0.001
