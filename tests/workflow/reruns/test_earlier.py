"""What is kept when a run's settings change, with made-up results in place of the jobs."""

import json
import os
import shutil
from pathlib import Path

import pytest

from kgcap.cli import main
from kgcap.evaluation.scoring.stage import score_run
from kgcap.store.clips import Clip, write_clips
from kgcap.store.files import write_json
from kgcap.store.predictions import write_predictions
from kgcap.store.run import write_run
from kgcap.workflow.reruns.checksums import Checksums
from kgcap.workflow.reruns.earlier import is_scored, keep_earlier
from kgcap.workflow.reruns.ledger import Ledger, Work
from kgcap.workflow.reruns.outdated import own_runs
from kgcap.workflow.reruns.releases import Code

RUN, TABLE = Path("results/runs/r"), Path("results/data/d/clips.parquet")
MODEL, PREDICTIONS, SCORES = (RUN / name for name in ("model", "predictions.json", "scores.json"))
CLIPS = [Clip(name, name, None, None, "test", (f"a {name} sits on a mat",)) for name in ("cat", "dog", "fox")]


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch, no_java):
    monkeypatch.chdir(tmp_path)
    write_clips(TABLE, {}, CLIPS)


def configured(dataset=(), **sections):
    dataset = {"name": "d", "format": "table", "annotations": "c.csv", **dict(dataset)}
    return own_runs({"dataset": dataset, "runs": {"r": sections}})["r"]


def record(inputs, outputs):
    Ledger({}).record(Work({}, {}, Code((), {}, []), inputs, outputs))


def train(run):
    kept = keep_earlier(run, True, False, Checksums())
    stages = {stage: step.keyed for stage, step in run.steps.items() if stage != "model"}
    made = {"recipe": run.steps["model"].settings, "versions": {}, "device": "cpu", "threads": 1}
    write_json(MODEL / "model.json", "model", {"stages": stages}, made)
    return kept


def score(run, right=3):
    kept = keep_earlier(run, False, False, Checksums())
    captions = [
        (clip, {"caption": clip.captions[0] if at < right else "no"}) for at, clip in enumerate(CLIPS)
    ]
    write_predictions(PREDICTIONS, RUN / "paragraphs.json", {}, captions)
    record([MODEL], [PREDICTIONS])
    score_run(PREDICTIONS, TABLE, "test", [], SCORES)
    write_run(
        RUN / "run.json",
        {"dataset": run.dataset.model_dump(), "runs": {"r": run.settings.model_dump()}},
        MODEL,
    )
    record([MODEL, PREDICTIONS], [SCORES])
    return kept


@pytest.fixture
def show(capsys):
    def printed(folder=RUN):
        assert main(["show", str(folder)]) == 0
        return capsys.readouterr().out

    train(configured())
    score(configured())
    return printed


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"training": {"learning_rate": 0.5}}, "training.learning_rate was 0.0001, and is 0.5"),
        ({"frames": {"fps": 1}}, "frames.fps was 2"),
        ({"motion": {"backend": "hdf5", "source": "m.h5"}}, "motion.backend was none, and is hdf5"),
        ({"use": {"text": False}}, "use.text was true, and is false"),
        ({"dataset": {"train_videos": 2}}, "dataset.train_videos was unset, and is 2"),
        ({"captioner": {"backend": "cat"}}, "captioner.backend was textkg, and is cat"),
    ],
)
def test_a_changed_setting_keeps_the_results_and_show_tells_what_differed(show, change, told):
    before = {path: path.read_bytes() for path in (MODEL / "model.json", PREDICTIONS, SCORES)}
    run = configured(**change)
    assert is_scored(configured()) and not is_scored(run)
    kept, again = train(run), score(run, right=1)
    assert (kept, again) == (Path("results/earlier/r/1"), None)
    assert {path: (kept / path.relative_to(RUN)).read_bytes() for path in before} == before
    current, _, earlier = show().partition("Earlier results, which are not current")
    assert "333.33" in current and "CIDEr-D was 1000.00" in earlier and "1000" not in current
    assert [line.strip()[: len(told)] for line in earlier.splitlines() if ", and is " in line] == [told]
    assert show(kept).startswith("NOT CURRENT") and "1000.00" in show(kept)


def test_other_decoding_keeps_the_scores_and_the_same_settings_keep_nothing(show):
    assert train(configured(cat={"layers": 3})) is None  # which TextKG does not read
    assert score(configured(decoding={"beam": 4}), right=2)
    assert "decoding.beam was 1, and is 4" in show()
    shutil.rmtree("results/earlier")
    assert "Earlier" not in show()


def test_a_failed_training_lists_nothing_and_a_retry_keeps_no_second_copy(show):
    run = configured(training={"epochs": 2})
    assert keep_earlier(run, True, False, Checksums())
    assert "Earlier" not in show()
    assert train(run) is None


@pytest.mark.parametrize("records", [True, False])
def test_a_model_is_never_kept_with_another_models_scores(show, records):
    if not records:
        shutil.rmtree(RUN / ".records")
    for age, path in enumerate([SCORES, PREDICTIONS, MODEL / "model.json"]):
        os.utime(path, (1e9 - age, 1e9 - age))
    first, second = train(configured(training={"epochs": 2})), train(configured(training={"epochs": 3}))
    assert [(folder / "scores.json").exists() for folder in (first, second)] == [True, False]
    assert json.loads((second / "model/model.json").read_text())["recipe"]["training"]["epochs"] == 2
    assert "a model without scores\n    training.epochs was 2, and is 3" in show()


def test_a_damaged_earlier_result_is_named_and_stops_nothing(show):
    (train(configured(training={"epochs": 2})) / "earlier.json").write_text("{")
    assert "results/earlier/r/1 is damaged" in show()
    assert train(configured(training={"epochs": 3})).name == "2"
