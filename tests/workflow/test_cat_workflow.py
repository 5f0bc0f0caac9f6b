"""CAT, frozen and tuned, and TextKG on its concepts, run once through the real workflow."""

import shutil

import pytest
from made_cat import SMALL
from made_data import DEMO
from made_project import Project

import kgcap
from kgcap.cli import main
from kgcap.data.clip_inputs import Limits, read_clip
from kgcap.inference.extractors import Extractors
from kgcap.inference.folder import Folder
from kgcap.inference.new_video import open_new_video

CAPTIONS = """video,caption,split
cat_zoom,a cat is sitting,train
cat_pan,a cat is sitting,train
coffee_zoom,a cup is on a table,train
coffee_pan,a cup is on a table,train
broken,a file that is no video,train
rocket_zoom,a rocket stands,val
rocket_pan,a rocket stands,val
cat_silent,a cat is sitting on a sofa,test
camera_wide,a man has a camera,test
"""
CAT = {"captioner": {"backend": "cat"}}
CONFIG = {
    "dataset": {"name": "d", "format": "table", "annotations": "c.csv", "videos": "videos", "shards": 1},
    "general_graph": {"source": "triples.tsv"},
    "backbone": {"frames": 2},
    "cat": SMALL | {"top_concepts": 2},
    "parser": {"folds": 2, "learning_rate": 0.01},
    "textkg": {"width": 32, "heads": 2, "feed_forward": 32},
    "training": {"epochs": 150, "learning_rate": 0.005, "keep": "last"},
    "runs": {
        "frozen": CAT,
        "tuned": CAT | {"backbone": {"backend": "timm", "size": 48}, "training": {"epochs": 2}},
        "joined": {
            "regions": {"backend": "concepts"},
            "speech": {"backend": "none"},
            "use": {"text": False, "specific_graph": False},
            "training": {"epochs": 2},
        },
    },
}


def runs(count):
    return dict.fromkeys(["train_model", "predict", "score_run"], count)


JOINED = {"predict_concepts": 2, "retrieve_knowledge": 1, "embed_words": 1}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished"), CONFIG).install()
    shutil.copy(DEMO / "conceptnet.tsv", project.folder / "triples.tsv")
    shutil.copytree(DEMO / "videos", project.folder / "videos")
    project.append("triples.tsv", "HasSubevent\tsit\tbend knees\n")
    project.append("videos/broken.mp4", "not a video")
    project.append("c.csv", CAPTIONS)
    project.snakemake("--set-threads", *(f"{rule}=1" for rule in [*runs(1), *JOINED, "extract_appearance"]))
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "copy")


@pytest.fixture(scope="module")
def models(finished):
    return {run: kgcap.load_cat(finished.folder / f"results/runs/{run}/model") for run in ("frozen", "tuned")}


def test_predictions_carry_concepts_which_are_scored(finished, capsys):
    camera, cat = finished.read("results/runs/frozen/predictions.json")
    assert (cat["caption"], set(cat["concepts"])) == ("a cat is sitting", {"cat", "sit"})
    assert not {"man", "have", "camera"} & set(camera["concepts"])
    # The most frequent are cat and cup. Of the four named, sit and cat are right for the cat's clip.
    scores = finished.read("results/runs/frozen/scores.json")
    assert scores["concepts"] == {"top": 2, "precision": 50, "frequent": 25}
    assert main(["show", str(finished.folder / "results/runs/frozen")]) == 0
    assert "top 2 concepts: 50.0" in capsys.readouterr().out
    assert finished.read("results/data/d/dense_frames/*/skipped.json")["videos"].keys() == {"broken"}


def test_cats_tables_and_figures(project):
    figures = ["cat_figure5", "cat_figure6", "cat_figure9", "cat_figure10"]
    example = {"clip": "cat_silent", "black_out": [0, 0, 1, 1], "replace": {"cat": "cup"}}
    experiments = {"cat_table5": {"only": ["baseline", "CAT"]}, "cat_figure6": {"examples": [example]}}
    project.config = CONFIG | {"datasets": {"msvd": {}}, "seeds": 1, "experiments": experiments}
    project.configure()
    project.snakemake("cat_table1", "cat_table5", *figures, "--max-threads", "1")

    def result(name):
        return project.read(f"results/experiments/{name}/result.json")

    rows = {row["row"]: row for row in result("cat_table5")["records"]["table"] if row["metric"] == "rouge_l"}
    assert (rows["CAT"]["runs"], rows["graph"]["ours"]) == ("frozen", None)
    assert rows["CAT"]["ours"] == pytest.approx(project.read("results/runs/frozen/scores.json")["rouge_l"])
    assert project.read(f"results/runs/{rows['baseline']['runs']}/predictions.json")[0]["concepts"] == []
    assert [row["ours"] for row in result("cat_table1")["records"]["table"]][:5] == [
        5,
        2,
        1,
        pytest.approx(20 / 9),
        None,
    ]
    assert result("cat_figure5")["shown"][0]["clips"]["cat"] == 2
    probes = {(own["given"], bool(own["black_out"])): own for own in result("cat_figure6")["shown"]}
    assert probes["predicted", False]["caption"] == "a cat is sitting"
    assert set(probes["fake: cup for cat", True]["concepts"]) == {"cup", "sit"}
    assert {own["clip"] for own in result("cat_figure9")["shown"]} == {"cat_silent", "camera_wide"}
    assert "Not run: MSR-VTT" in " ".join(result("cat_figure10")["notes"])


def test_knowledge_works_with_no_detector_and_no_speech(finished):
    assert not list(finished.folder.glob("results/data/d/transcripts"))
    description = finished.read("results/runs/joined/model/model.json")
    assert description["sizes"]["region"] == 0
    assert description["relations"]
    (graph,) = finished.folder.glob("results/data/d/general_graph/*.parquet")
    assert kgcap.load_graph(graph).has_edge("sit", "bend knees")  # the captions have only "sitting"
    assert "CAT's parser" in " ".join(finished.read("results/runs/joined/scores.json")["notes"])


@pytest.mark.parametrize(
    ("changes", "jobs"),
    [
        ({}, {}),
        ({"cat": {"layers": 3, "heads": 4}}, runs(2)),
        ({"textkg": {"blocks": 3}}, runs(1)),
        ({"training": {"passes_at_once": 1}}, runs(3)),
        ({"parser": {"epochs": 3}}, JOINED | runs(1)),
        ({"backbone": {"frames": 3}}, {"sample_dense_frames": 1, "report_skipped": 1} | JOINED | runs(3)),
        (
            {"concepts": {"vocabulary": "all"}},
            {"label_concepts": 1, "export_general_graph": 1} | JOINED | runs(3),
        ),
    ],
    ids=str,
)
def test_a_setting_reruns_only_what_reads_it(project, changes, jobs):
    project.configure(**changes)
    assert project.planned() == jobs


@pytest.mark.parametrize(
    ("file", "jobs"),
    [
        ("models/textkg/network.py", runs(1)),
        ("models/cat/video.py", JOINED | runs(3)),
        ("models/cat/backbones/frame_model.py", {"prepare_backbone": 1} | runs(1)),
        ("models/cat/backbones/swin.py", {}),
    ],
)
def test_changed_code_reruns_only_what_runs_it(project, file, jobs):
    project.append(f"src/kgcap/{file}", "\nCHANGED = True\n")
    assert project.planned() == jobs


def test_new_times_sample_dense_frames_again_and_new_captions_do_not(project):
    project.append("c.csv", "cat_zoom,a cat looks up,train\n")
    assert "sample_dense_frames" not in project.planned("frames")
    timed = CAPTIONS.replace("\n", ",0,1\n").replace("split,0,1", "split,start,end")
    (project.folder / "c.csv").write_text(timed)
    assert project.planned("frames") == {"make_clips": 1, "sample_dense_frames": 1, "report_skipped": 2}


@pytest.mark.parametrize("run", ["frozen", "tuned"])
def test_a_loaded_model_captions_a_file_as_the_workflow_did(finished, models, run):
    for entry in finished.read(f"results/runs/{run}/predictions.json"):
        result = models[run].caption(DEMO / f"videos/{entry['video']}.mp4")
        assert result.caption == entry["caption"]
        assert [concept.word for concept in result.concepts] == entry["concepts"]


@pytest.mark.parametrize("run", ["frozen", "tuned"])
def test_a_box_hides_what_is_in_it(models, run):
    def seen(video, box):
        result = models[run].caption(DEMO / f"videos/{video}.mp4", concepts=["cat"], black_out=box)
        return result.concepts[0].probability

    assert seen("cat_zoom", (0, 0, 1, 1)) == pytest.approx(seen("coffee_zoom", (0, 0, 1, 1)), abs=1e-6)
    assert len({seen("cat_zoom", box) for box in (None, (0, 0, 0.5, 1), (0, 0, 1, 0.5), (0, 0, 1, 1))}) == 4


def test_a_part_of_a_video_can_be_captioned(models):
    video = DEMO / "videos/cat_then_coffee.mp4"
    assert models["frozen"].caption(video, end=1).caption == "a cat is sitting"
    assert models["frozen"].caption(video, start=5).caption == "a cup is on a table"


def test_a_part_is_chosen_before_its_frames_are_thinned(finished):
    extractors = Extractors(Folder(finished.folder / "results/runs/frozen"))
    with open_new_video(DEMO / "videos/cat_then_coffee.mp4", extractors) as new_video:

        def middle(span):
            return read_clip(
                new_video, new_video.clip(span), ["appearance"], Limits(1, repeat=True)
            ).appearance

        expected = [middle(span) for span in [(0, 1.5), (4, 5.5)]]
        extractors.appearance = extractors.appearance.model_copy(update={"frames_per_video": 1})
        assert (middle((0, 1.5)) == expected[0]).all()
        assert (middle((4, 5.5)) == expected[1]).all()


def test_replaced_concepts_keep_the_graphs_weights_and_get_their_own_attention(models):
    video = DEMO / "videos/cat_silent.mp4"
    own, given = (
        models["frozen"].caption(video, concepts=words).concepts for words in (None, ["Cup", "table"])
    )
    assert [concept.word for concept in given] == ["cup", "table"]
    assert [concept.graph_weight for concept in own] == [concept.graph_weight for concept in given]
    for first, second in zip(own, given, strict=True):
        assert first.probability > second.probability
        assert 0 < first.from_words != second.from_words < 1
        assert 0 < first.from_concepts != second.from_concepts < 1
    assert models["frozen"].caption(video, concepts=[]).concepts == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"concepts": ["zebra"]}, "'zebra'"),
        ({"concepts": "a"}, "`concepts`"),
        ({"concepts": [None]}, "`concepts`.*string"),
        ({"black_out": 0.5}, "`black_out`"),
        ({"beam": 2.5}, "`beam`"),
        ({"beam": 0}, "`beam`"),
        ({"start": "soon"}, "`start`"),
        ({"concepts": ["cat", "cup", "sit"]}, "a list of at most 2"),
        ({"black_out": (10, 10, 90, 90)}, "each from 0 to 1"),
        ({"start": 2, "end": 1}, "start first"),
        ({"start": 100}, "cat_zoom.mp4 ends at"),
        ({"video": "absent.mp4"}, "absent.mp4 cannot be read"),
    ],
)
def test_a_wrong_argument_is_named(models, arguments, message):
    for model in models.values():
        with pytest.raises(kgcap.KgcapError, match=message):
            model.caption(**{"video": DEMO / "videos/cat_zoom.mp4"} | arguments)


def test_another_captioners_folder_is_refused(finished):
    with pytest.raises(kgcap.KgcapError, match="holds a textkg model"):
        kgcap.load_cat(finished.folder / "results/runs/joined/model")
