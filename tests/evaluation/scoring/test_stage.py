import subprocess
from dataclasses import replace
from unittest.mock import Mock

import pytest

from kgcap.errors import KgcapError
from kgcap.evaluation.scoring.display import LABELS
from kgcap.evaluation.scoring.stage import score_run
from kgcap.store.clips import Clip, write_clips
from kgcap.store.files import read_json, write_json

CLIPS = [
    Clip("a#0", "a", 4.0, 8.0, "test", ("then he pours the tea",)),
    Clip("a#1", "a", 0.0, 4.0, "test", ("a man boils some water",)),
    Clip("b", "b", None, None, "test", ("two dogs chase one ball", "dogs play")),
    Clip("skipped", "skipped", None, None, "test", ("nobody has seen this",)),
    Clip("c", "c", None, None, "train", ("a cat sleeps",)),
]
PREDICTIONS = [
    {"image_id": c.id, "caption": c.captions[0], "video": c.video, "start": c.start, "end": c.end}
    | {"format_version": 1}
    for c in CLIPS[:3]
]


@pytest.fixture
def run(tmp_path, write):
    def score(predictions, split="test", clips=CLIPS, **run):
        table, report = tmp_path / "clips.parquet", tmp_path / "skipped.json"
        write_clips(table, {}, clips)
        write_json(report, "skipped", {}, {"stage": "frames", "read": 3, "videos": {"skipped": "missing"}})
        score_run(write("p.json", predictions), table, split, [report], tmp_path / "scores.json", **run)
        return read_json(tmp_path / "scores.json", "scores")

    return score


def test_both_levels_are_written_without_java(no_java, run):
    scores = run(PREDICTIONS)
    paragraph, covered = scores.pop("paragraph"), scores.pop("paragraph_covered")
    assert scores.pop("videos") == {"frames": {"read": 3, "skipped": 1}}
    assert "nothing for 1 of all 4 videos" in scores["notes"][0]
    assert (covered["rouge_l"], covered["coverage"]["total"]) == pytest.approx((100, 2))
    assert scores.pop("words")["outside"]["in_references"] == 15  # all but "a"
    assert scores.pop("distinct") == 100
    assert scores.keys() == paragraph.keys() == {*LABELS, "level", "split", "coverage", "signature", "notes"}
    assert (scores["rouge_l"], paragraph["rouge_l"]) == pytest.approx((100, 200 / 3))
    assert scores["coverage"] == {"scored": 3, "total": 4, "missing": ["skipped"]}
    assert paragraph["coverage"] == {"scored": 2, "total": 3, "missing": ["skipped"]}
    assert scores["meteor"] is paragraph["meteor"] is None
    assert "Install Java" in paragraph["notes"][-1]


def test_java_starts_once_for_both_levels(java, run, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", Mock(wraps=subprocess.Popen))
    scores = run(PREDICTIONS)
    assert subprocess.Popen.call_count == 1
    assert scores["meteor"] == pytest.approx(100)
    assert 0 < scores["paragraph"]["meteor"] < 100


def test_the_runs_paragraph_file_gives_the_same_scores(no_java, run):
    results = {}
    for entry in PREDICTIONS:
        sentence = {"sentence": entry["caption"], "timestamp": [entry["start"], entry["end"]]}
        results.setdefault(entry["video"], []).append(sentence)
    assert run({"version": "1.0", "results": results, "kgcap": {"format_version": 1}}) == run(PREDICTIONS)


def test_the_wrong_split_is_an_error_and_writes_nothing(run, tmp_path):
    with pytest.raises(KgcapError, match="split train"):
        run(PREDICTIONS, "train")
    assert not (tmp_path / "scores.json").exists()


@pytest.mark.parametrize(
    ("other", "keep", "flattered"),
    [("train", "best", True), ("holdout", "best", False), ("train", "last", False)],
)
def test_a_checkpoint_chosen_on_the_scored_split_is_labelled(no_java, run, other, keep, flattered):
    clips = [replace(clip, split="val" if clip.split == "test" else other) for clip in CLIPS]
    scores = run(PREDICTIONS, "val", clips, keep=keep)
    for level in scores, scores["paragraph"]:
        assert any("checkpoint was chosen on val" in note for note in level["notes"]) == flattered


@pytest.mark.parametrize(("regions", "added"), [("spoken", True), ("concepts", True), ("detr", False)])
def test_objects_that_no_detector_found_are_labelled(no_java, run, regions, added):
    assert any("kgcap's addition" in note for note in run(PREDICTIONS, regions=regions)["notes"]) == added


def test_a_second_reference_set_counts_for_paragraphs_only(no_java, run):
    said = [
        PREDICTIONS[0] | {"caption": "tea for two"},
        PREDICTIONS[1] | {"caption": "it is"},
        PREDICTIONS[2],
    ]
    one = run(said)
    two = run(said, clips=[*CLIPS, Clip("a#0", "a", 0.0, 8.0, "test", ("It is tea for two.",), 2)])
    assert (two["rouge_l"], two["coverage"]) == (one["rouge_l"], one["coverage"])
    assert one["paragraph_covered"]["rouge_l"] < two["paragraph_covered"]["rouge_l"] == pytest.approx(100)
