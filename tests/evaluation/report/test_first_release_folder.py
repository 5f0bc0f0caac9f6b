"""The report, the loader and the keeping of results, on a folder that 0.1.0 made."""

from pathlib import Path

from first_release import CONFIG, unpack

import kgcap
from kgcap.evaluation.report.stage import write_report
from kgcap.utils.home import HOME, RESOURCES
from kgcap.workflow.planning.experiments import ExperimentTasks
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.planning.report import plan_report
from kgcap.workflow.planning.study import Study
from kgcap.workflow.reruns.checksums import Checksums
from kgcap.workflow.reruns.earlier import keep_earlier


def test_its_results_are_reported_loaded_and_kept(tmp_path, monkeypatch):
    unpack(tmp_path)
    monkeypatch.chdir(tmp_path)
    plan = Plan(Study(CONFIG, RESOURCES, "config.yaml"), HOME)
    write_report(plan_report(plan, ExperimentTasks(plan), ["report"]), page := Path("page.html"))
    assert "<summary>Paired tests</summary>" in page.read_text("utf-8")
    assert any(len(video.triples) for video in kgcap.load_videos("results/runs/textkg").values())
    assert not any(keep_earlier(plan.runs[name], True, False, Checksums()) for name in plan.study.own)
    changed = Study(CONFIG | {"training": CONFIG["training"] | {"warmup": 0.3}}, RESOURCES, "config.yaml")
    kept = keep_earlier(changed.runs["textkg"], True, False, Checksums())
    assert {"model", "scores.json"} <= {path.name for path in kept.iterdir()}
