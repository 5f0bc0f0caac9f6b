"""The ranking in Chromium: several datasets, seeds, skipped videos, 123 runs, and outside systems."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from made_reports import made_clips, made_setup, made_task
from marks import long
from playwright.sync_api import expect

from kgcap.cli import main
from kgcap.evaluation.report.boards import run_boards
from kgcap.evaluation.report.stage import write_report
from kgcap.store.files import read_json, write_json


@pytest.fixture(scope="module", autouse=True)
def without_meteor():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("kgcap.metrics.meteor._find_java", lambda: None)
        yield


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    """In `street`, videos have several clips, and the run `gappy` skipped the last two videos."""
    home, street = (tmp_path_factory.mktemp("two") / name for name in ("home", "street"))
    clips = made_clips(home, 60)
    setups = [
        made_setup(home, name, clips, right, 3)
        for name, right in {"weak": 0.1, "close": 0.78, "strong": 0.8}.items()
    ]
    clips = made_clips(street, 8, 3)
    setups += [made_setup(street, "whole", clips, 0.5), made_setup(street, "twin", clips, 0.5)]
    setups.append(made_setup(street, "gappy", clips[:-6], 0.2, settings=["cat", "frames.fps 1"]))
    skipped = {
        "stage": "frames",
        "read": 6,
        "videos": {"v6": "is cut short", "v7": "is missing"},
        "clips": {},
    }
    write_json(street / "skipped.json", "skipped", {}, skipped)
    return made_task(setups, skipped={"street": [street / "skipped.json"]})


@pytest.fixture(scope="module")
def report(task, tmp_path_factory):
    write_report(task, path := tmp_path_factory.mktemp("page") / "report.html")
    return path


def cider_of(run):
    return read_json(run.folder / "scores.json", "scores")["cider"]


def test_a_runs_clips_have_scores_whose_mean_is_the_runs(task):
    outputs = [output for board in run_boards(task) for output in board.outputs]
    assert len(outputs) == 12
    for output in outputs:
        assert np.mean([*output.ciders.values()]) == pytest.approx(cider_of(output.files))


def test_the_first_screen_ranks_the_means_of_seeds(visit, report, task):
    page = visit(report)
    table = page.locator(".ranking").first
    expect(table.locator("tbody a")).to_have_text(["strong", "close", "weak"])
    expect(table.locator("tbody tr").last).to_be_in_viewport(ratio=1)
    seeds = [cider_of(run) for run in task.setups[2].runs]
    mean, spread, low, high = map(
        float, re.findall(r"[\d.]+?\.\d", table.locator(".lead").first.inner_text())
    )
    assert (mean, spread) == pytest.approx((np.mean(seeds), np.std(seeds, ddof=1)), abs=0.05)
    assert low < mean < high
    expect(table.locator(".settings").first).to_have_text("textkg · 3 seeds")
    expect(table.locator(".gap")).to_contain_text(["", "not clear", "lower"])
    expect(page.locator(".answer").first).to_contain_text(
        "clearly ahead of weak. The test cannot tell it from close."
    )
    expect(page.locator("#run option")).to_contain_text(["all", "strong, seed 0", "strong, seed 1"])


def test_each_dataset_has_its_own_ranking_curves_and_gallery(visit, report):
    page = visit(report)
    expect(page.locator("#ranking h3")).to_have_text(["home, test split", "street, test split"])
    expect(page.locator("#curves summary")).to_have_text(["Runs on home", "Runs on street"])
    assert ["Paragraph" in text for text in page.locator(".ranking thead").all_text_contents()] == [
        False,
        True,
    ]
    page.select_option("#run", "home-weak-1")
    page.select_option("#board", "1")
    expect(page.locator("#run option")).to_have_text(["all", "whole", "twin", "gappy"])
    expect(page.locator("#count")).to_have_text("1 to 20 of 24")
    page.go_back()
    assert (page.input_value("#run"), page.text_content("#count")) == ("home-weak-1", "1 to 20 of 60")


def test_a_tie_and_skipped_videos_are_told(visit, report):
    page = visit(report)
    table = page.locator(".ranking").last
    expect(table.locator(".rank")).to_have_text(["1", "1", "3"])
    expect(table.locator(".gap").nth(1)).to_contain_text("p = 1.000")
    expect(page.locator(".answer").last).to_contain_text("whole shares first place with twin")
    expect(table.locator(".gap").last).to_contain_text("on 6 shared videos")
    expect(table.locator("td").last).to_have_text("18of 24")
    expect(page.locator("#ranking")).to_contain_text(
        "gappy \N{EM DASH} Clips without a prediction are left out: 6"
    )
    expect(page.locator("#skipped")).to_contain_text("is cut short")
    table.locator("a").last.click()
    expect(page.locator("#count")).to_have_text("1 to 18 of 18")


def test_a_smaller_gallery_says_so_and_no_run_is_no_error(visit, task, tmp_path):
    for clips in 0, 5:
        write_report(replace(task, setups=task.setups[3:4], clips=clips), tmp_path / "few.html")
        expect(visit(tmp_path / "few.html").locator("#sample")).to_contain_text(f"holds {clips} of 24 clips")
    write_report(made_task([]), tmp_path / "none.html")
    expect(visit(tmp_path / "none.html").locator("#ranking")).to_contain_text("No run has been scored")


def test_the_papers_123_runs(visit, tmp_path):
    """41 rows of three seeds on five datasets. A row's seeds are copies, which are quicker than scoring."""
    setups = []
    for dataset, rows in {"youcook2": 20, "msvd": 12, "msrvtt": 5, "activitynet": 2, "vatex": 2}.items():
        clips = made_clips(tmp_path / dataset, 20)
        for row in range(rows):
            own = made_setup(tmp_path / dataset, f"table: row{row}", clips, (row + 1) / 20)
            setups.append(
                replace(own, runs=[replace(own.runs[0], name=f"{dataset}{row}-{seed}") for seed in range(3)])
            )
    groups = {setup.runs[0].dataset: {} for setup in setups}
    for setup in setups:
        groups[setup.runs[0].dataset][setup.name] = setup.runs
    write_report(made_task(setups, groups=groups), tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    expect(page.locator("h1 + p")).to_contain_text("123 runs")
    expect(page.locator(".answer").last).to_be_in_viewport()
    expect(page.locator(".answer strong")).to_have_text([f"table: row{row}" for row in (19, 11, 4, 1, 1)])
    assert [
        page.locator(part).count() for part in (".ranking tbody tr", "#runs tbody tr", "#run option")
    ] == [41, 123, 61]
    pens = (
        page.locator(".legend").first.locator("polyline").evaluate_all("all => all.map(own => own.outerHTML)")
    )
    assert len(set(pens)) == 20
    assert page.locator("article").first.bounding_box()["height"] < 300


def compare(folder, *arguments):
    return main(
        ["compare", *map(str, arguments), "--report", str(folder / "page.html"), "--json", "--no-meteor"]
    )


@pytest.mark.parametrize(
    ("options", "unit"),
    [
        ([], "Clips"),
        (["--level", "paragraph", "--metrics", "bleu4"], "Videos"),
        (["--level", "dense"], "Videos"),
    ],
)
def test_outside_systems_get_the_page_with_the_commands_figures(visit, task, tmp_path, capsys, options, unit):
    runs = [setup.runs[0] for setup in (task.setups[5], task.setups[3])]
    files = [run.folder / "paragraphs.json" for run in runs]
    assert compare(tmp_path, *files, "--references", runs[0].clips, "--names", "<old>", "new", *options) == 0
    printed, metric = json.loads(capsys.readouterr().out), "bleu4" if "bleu4" in options else "cider"
    page = visit(tmp_path / "page.html")
    expect(page.locator(".ranking tbody a")).to_have_text(["new", "<old>"])
    expect(page.locator(".lead .mean")).to_have_text(
        [f"{own[metric]:.1f}" for own in printed["systems"][::-1]]
    )
    (test,) = (test for test in printed["tests"] if test["metric"] == metric)
    expect(page.locator(".gap").first).to_contain_text(
        f"{test['low']:.1f} to {test['high']:.1f}p = {test['p_holm']:.3f}"
    )
    expect(page.locator(".ranking thead")).to_contain_text(re.compile(f"Against <old>.*{unit}", re.DOTALL))
    page.select_option("#run", "new")
    page.select_option("#against", "<old>")
    page.select_option("#order", "ahead")
    expect(page.locator("article").first.locator(".by")).to_have_text(["new", "<old>"])


def test_the_page_replaces_no_file_that_is_read(task, tmp_path, capsys):
    run = task.setups[0].runs[0]
    (tmp_path / "page.html").write_bytes(content := (run.folder / "predictions.json").read_bytes())
    assert compare(tmp_path, tmp_path / "page.html", "--references", run.clips) == 1
    assert "--report would overwrite" in capsys.readouterr().err
    assert (tmp_path / "page.html").read_bytes() == content


@long
def test_two_published_systems_on_msrvtt(visit, real_data, tmp_path):
    systems = sorted(real_data.glob("msrvtt/predictions/*.json"))
    assert compare(tmp_path, *systems, "--references", *real_data.glob("msrvtt/annotations/test*")) == 0
    page = visit(tmp_path / "page.html")
    expect(page.locator(".answer")).to_contain_text("msrvtt-test-nacf ranks first, at CIDEr-D 51.4")
    expect(page.locator(".answer")).to_contain_text("clearly ahead of msrvtt-test-ar-b")
    expect(page.locator("#count")).to_have_text("1 to 20 of 2,990")
