import re

import pytest
import yaml
from made_data import DEMO, ROOT

from kgcap.cli import main
from kgcap.errors import KgcapError
from kgcap.workflow.planning.departures import CLOSEST
from kgcap.workflow.planning.experiments import ExperimentTasks
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.planning.report import plan_report
from kgcap.workflow.planning.steps import upstream
from kgcap.workflow.planning.study import Study

PAPER = yaml.safe_load((ROOT / "resources/configs/paper.yaml").read_text())
OWN = {
    "dataset": {
        "name": "d",
        "format": "table",
        "annotations": str(DEMO / "captions.csv"),
        "videos": str(DEMO / "videos"),
    }
}


def study(text="", base=OWN):
    return Study(base | (yaml.safe_load(text) or {}), ROOT / "resources", "mine.yaml")


def runs(planned, experiment):
    return {
        (row.name, row.value) if row.value is not None else row.name: row.runs
        for row in planned.rows(experiment)
    }


def task(name, text="", base=OWN):
    return ExperimentTasks(Plan(study(text, base), ROOT)).task(name)


@pytest.fixture(scope="module")
def paper():
    return study(base=PAPER)


def test_both_papers_are_there(paper):
    assert paper.published == [
        *(f"cat_table{number}" for number in range(1, 7)),
        *(f"cat_figure{number}" for number in (5, 6, 7, 9, 10)),
        *(f"textkg_table{number}" for number in range(1, 8)),
        *(f"textkg_figure{number}" for number in (2, 3)),
    ]
    assert all(row.runs for name in paper.published for row in paper.rows(name))


def test_tables_share_runs_and_rows_share_stages(paper):
    table7 = runs(paper, "textkg_table7")
    assert (
        table7["full"] == runs(paper, "textkg_table1")["TextKG"] == runs(paper, "textkg_figure3")["both", 0]
    )
    assert table7["no-graph"] == runs(paper, "textkg_figure3")["none", 0]
    assert (
        runs(paper, "cat_table4")["CAT"]
        == runs(paper, "cat_table5")["CAT"]
        == runs(paper, "cat_table6")["CAT"]
    )
    assert runs(paper, "cat_table2")["msvd"] != runs(paper, "cat_table4")["CAT"]
    assert [paper.runs[name].settings.training.seed for name in table7["full"]] == [0, 1, 2]
    steps = {
        (step.stage, step.key)
        for own in table7.values()
        for name in own
        for step in paper.runs[name].steps.values()
    }
    counts = {stage: sum(own == stage for own, _ in steps) for stage, _ in steps}
    assert {stage: count for stage, count in counts.items() if count > 1} == {
        "knowledge": 4,
        "words": 11,
        "model": 33,
    }


def test_rows_that_share_a_run_share_its_published_figures(paper):
    published = {}
    for name in paper.published:
        experiment = paper.experiments[name]
        for row in paper.rows(name):
            if experiment.kind == "scores" and (figures := experiment.rows[row.name].published):
                assert published.setdefault((row.runs[0], experiment.level), figures) == figures
    assert len(published) == 26


@pytest.mark.parametrize("graph", ["", "specific_graph: {transcripts: more}"])
def test_nothing_hears_the_speech_before_it_is_masked(graph):
    planned = study(f"masking: {{share: 0.5}}\nregions: {{backend: spoken}}\n{graph}")
    steps = upstream(planned.runs["textkg"].steps["model"])
    readers = {step.stage for step in steps for need in step.needs.values() if need.stage == "transcripts"}
    masked = {step.stage for step in steps for need in step.needs.values() if need.stage == "masked"}
    assert readers == {"masked"}
    assert masked == {"regions", "specific_graph", "general_graph", "knowledge", "words", "model"}
    assert {step.key for step in steps} == {step.key for step in planned.runs["textkg"].steps.values()}


def test_a_named_run_serves_a_row_and_a_row_that_only_decodes_trains_nothing():
    mine = "experiments: {mine: {rows: {beam: {decoding: {beam: 3}}, greedy: }}}\n"
    planned = study(mine + "runs: {full: {}}")
    rows = runs(planned, "mine")
    assert rows["greedy"][0] == "full"
    assert [planned.runs[name].trained_by for name in rows["beam"]] == rows["greedy"] != rows["beam"]
    assert runs(study(mine), "mine")["greedy"] == runs(study(), "knowledge_ablation")["with"]
    assert "textkg" not in runs(study(mine), "mine")["greedy"]


def test_a_later_first_seed_keeps_the_runs_that_it_has():
    first, later = (
        runs(study(f"training: {{seed: {seed}}}"), "knowledge_ablation")["with"] for seed in (0, 1)
    )
    assert first[1:] == later[:2]


def test_the_untouched_paper_configuration_departs_from_nothing(paper):
    tasks = ExperimentTasks(Plan(paper, ROOT))
    found = [entry.departures for name in paper.published for entry in tasks.task(name).entries]
    assert all(own in ({}, {"other extractors": [CLOSEST]}) for own in found)


@pytest.mark.parametrize("place", ["{changes: %s}", "{paper: %s}", "{rows: {baseline: %s}}"])
def test_a_model_shrunk_inside_an_experiment_is_a_departure(place):
    text = "experiments: {cat_table5: " + place % "{cat: {layers: 2}}" + "}"
    assert task("cat_table5", text, PAPER).entries[0].departures == {"a smaller model": ["cat.layers 2 (6)"]}


def test_without_runs_a_stages_target_serves_the_papers(paper):
    plan = Plan(paper, ROOT)
    assert {path.split("/")[2] for path in plan.clip_targets(None)} == PAPER["datasets"].keys()
    assert any("glove" in receipt for receipt in plan.download_targets(None))
    assert len(plan_report(plan, ExperimentTasks(plan), ["all", "report"]).runs) == 123


def test_scoring_another_split_keeps_the_runs():
    assert runs(study("decoding: {split: val}"), "knowledge_ablation") == runs(study(), "knowledge_ablation")


def test_a_runs_stored_configuration_makes_the_same_run(paper):
    for experiment in "textkg_table3", "textkg_table5", "cat_table4":
        name = paper.rows(experiment)[0].runs[1]
        assert study(base=paper.configuration(name)).runs[name] == paper.runs[name]


def test_a_dataset_serves_only_its_own_tables_unless_it_is_told_to_stand_in():
    assert [row.why_not for row in study().rows("cat_table3")] == [
        "the configuration has no `datasets.vatex`"
    ]
    planned = study("datasets: {msvd: {cat: {layers: 3}}}\ncaptioners: {cat: {training: {epochs: 2}}}")
    msvd, msrvtt = planned.rows("cat_table2")
    settings = planned.runs[msvd.runs[0]].settings
    assert (settings.cat.layers, settings.training.epochs, msrvtt.runs) == (3, 2, [])
    assert planned.runs["textkg"].settings.training.epochs == 50
    assert study(base={"dataset": OWN["dataset"] | {"format": "vatex"}}).rows("cat_table3")[0].runs


def test_the_papers_own_changes_apply_under_its_preset_alone(paper):
    assert paper.runs[paper.rows("textkg_table5")[0].runs[0]].settings.appearance.backend == "clip"
    light = study("datasets: {msrvtt: {}}")
    assert light.runs[light.rows("textkg_table5")[0].runs[0]].settings.appearance.backend == "timm"


def test_departures_from_the_paper_are_found_and_a_rows_own_changes_are_none():
    assert [entry.departures for entry in task("cat_table5", base=PAPER).entries] == [{}] * 4
    text = "cat: {width: 384}\ntraining: {seed: 7, epochs: 3}\nbackbone: {backend: timm}\ntextkg: {blocks: 9}"
    assert task("cat_table5", text, PAPER).entries[0].departures == {
        "other extractors": ["backbone timm resnet18.a1_in1k (swin base)"],
        "other settings": ["training.epochs 3 (15)"],
        "a smaller model": ["cat.width 384 (768)"],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("experiments: {textkg_tabel7: {only: full}}", "Did you mean `textkg_table7`"),
        ("experiments: {textkg_table7: {only: fool}}", "no row is named fool"),
        ("experiments: {textkg_table7: {onyl: full}}", "Did you mean `only`"),
        ("experiments: {a-b: {rows: {x: {}}}}", "letters, digits and _"),
        ("experiments: {a: {rows: {x: {textkg: {blokcs: 3}}}}}", "experiments.a.rows.x.textkg.blokcs"),
        ("experiments: {a: {rows: {x: {textkg: {blocks: -3}}}}}", "experiments.a.rows.x.textkg.blocks"),
        ("experiments: {a: {rows: {x: {published: [1]}}}}", "give 4 published figures"),
        (
            "experiments: {a: {rows: {x: {}}, sweep: {key: training.sead, values: [1]}}}",
            "Did you mean `seed`",
        ),
        ("experiments: {a: {rows: [x]}}", "experiments.a.rows"),
        ("experiments: {a: 3}", "experiments.a"),
        ("experiments: {a: {kind: probe, rows: {x: {}}}}", "captioner.backend: cat"),
        ("datasets: {MSR-VTT: {}}", "Did you mean `msrvtt`"),
        ("experiments: {textkg_table7: {rows: {video: }}}", "list the others in `only`"),
        ("experiments: {a: {rows: {on: {}, off: {}}}}", "in quotes"),
        (
            "experiments: {a: {dataset: x, rows: {r: }}}\ndatasets: {x: {training: {epochs: 0}}}",
            "datasets.x.training",
        ),
        (
            "experiments: {a: {dataset: x, rows: {r: }}}\ndatasets: {x: {dataset: {shards: 1}}}",
            "datasets.x.dataset",
        ),
        ("datasets: [msvd]", "datasets: give each"),
        ("captioners: {kat: {}}", "Did you mean `cat`"),
        ("seeds: 0", "seeds: Input should be greater"),
        ("report: {clip: 3}", "report.clip"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(KgcapError, match=re.escape(message)):
        task("a", text)


def test_two_datasets_cannot_share_a_name():
    with pytest.raises(KgcapError, match="two different ones are named d"):
        study("datasets: {vatex: {dataset: {name: d, annotations: x}}}").rows("cat_table3")


def test_a_table_that_does_not_fit_stops_only_itself():
    planned = study(
        "datasets: {youcook2: {}}\nspeech: {backend: none}\nuse: {text: false, specific_graph: false}"
    )
    assert planned.rows("textkg_table1")[0].runs
    with pytest.raises(KgcapError, match=r"textkg_table7\.rows\.regions-specific: with no speech"):
        planned.rows("textkg_table7")


def test_check_asks_only_for_what_its_targets_need(capsys):
    def check(*targets):
        assert (
            main(["check", "--configfile", str(ROOT / "resources/configs/paper.yaml"), "--", *targets]) == 1
        )
        return capsys.readouterr().err

    assert set(re.findall(r"- (\w+): ", check())) == PAPER["datasets"].keys()
    assert set(re.findall(r"- (\w+): ", check("cat_table5"))) == {"msvd"}
    assert "regions.weights" not in check("cat_table5")
    assert "Did you mean `cat_table5`" in check("cat_tabel5")
