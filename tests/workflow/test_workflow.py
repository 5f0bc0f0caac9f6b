"""The real workflow, run once in a copy of the project. Each test then changes its own copy of that."""

import os
import re
import shutil

import pytest
from made_data import DEMO
from made_project import Project

import kgcap
from kgcap.cli import main
from kgcap.workflow.preflight.video_index import shard_of

CAPTIONS = """video,caption,split
cat_zoom,a cat is sitting,train
coffee_zoom,a cup is on a table,train
broken,a file that is no video,train
cat_pan,a cat is sitting,val
coffee_pan,a cup is on a table,val
cat_silent,a cat is sitting,test
camera_wide,a man has a camera,test
absent,a file that is not there,test
"""
CONFIG = {
    "dataset": {
        "name": "d",
        "format": "table",
        "annotations": "captions.csv",
        "videos": "my videos",
        "shards": 2,
    },
    "general_graph": {"source": "triples.tsv"},
    "regions": {"frames_per_video": 1, "short_side": 160},
    "speech": {"model": "openai/whisper-tiny"},
    "textkg": {"width": 32, "heads": 2, "feed_forward": 32},
    "training": {"epochs": 40, "learning_rate": 0.005},
    "runs": {"r": {}},
}

SCORE = {"score_run": 1}
PREDICT = {"predict": 1} | SCORE
TRAIN = {"train_model": 1} | PREDICT
WORDS = {"embed_words": 1} | TRAIN
RETRIEVE = {"retrieve_knowledge": 1} | WORDS
GENERAL = {"export_general_graph": 1} | RETRIEVE
GRAPHS = {"build_specific_graph": 1} | GENERAL
CLIPS = {"make_clips": 1, "report_skipped": 2} | GENERAL
FRAMES = {"sample_frames": 2, "extract_appearance": 2, "extract_regions": 2, "report_skipped": 1} | RETRIEVE
SPEECH = {"transcribe": 2, "report_skipped": 1} | GRAPHS
ONE_SHARD = dict.fromkeys(["sample_frames", "extract_appearance", "extract_regions", "transcribe"], 1)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished"), CONFIG).install(meteor=True)
    shutil.copy(DEMO / "conceptnet.tsv", project.folder / "triples.tsv")
    shutil.copytree(DEMO / "videos", project.folder / "my videos")
    project.append("my videos/broken.mp4", "not a video")
    project.append("captions.csv", CAPTIONS)
    project.append("triples.tsv", "IsA\tzither\tinstrument\n" * 50_000)  # past Snakemake's own checksums
    project.snakemake("--set-threads", "transcribe=1", "extract_appearance=1", "extract_regions=1")
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "copy")


def test_videos_in_scored_captions_out(finished, capsys):
    captions = {
        entry["image_id"]: entry["caption"] for entry in finished.read("results/runs/r/predictions.json")
    }
    assert captions.keys() == {"cat_silent", "camera_wide"}
    assert captions["cat_silent"] == "a cat is sitting"
    scores = finished.read("results/runs/r/scores.json")
    assert (scores["coverage"]["scored"], scores["coverage"]["total"]) == (2, 3)
    assert finished.read("results/data/d/frames/*/skipped.json")["videos"].keys() == {"absent", "broken"}
    assert "validation CIDEr" in (finished.folder / "results/logs/runs/r/train.log").read_text()

    run = finished.folder / "results/runs/r"
    assert main(["show", str(run)]) == 0
    assert re.search(
        rf"(?s)cat_silent +a cat is sitting.*CIDEr-D +{scores['cider']:.2f}", capsys.readouterr().out
    )


def test_the_loader_finds_each_video_and_says_why_one_was_skipped(finished):
    videos = kgcap.load_videos(finished.folder / "results/runs/r")
    times, values = videos["cat_pan"].features["appearance"]
    assert times[:3].tolist() == [0, 0.5, 1] and len(values) == len(times)
    assert "cat" in videos["cat_pan"].regions["label"].to_pylist()
    assert [len(videos[name].speech) > 0 for name in ("cat_pan", "cat_silent")] == [True, False]
    for name, part in ("broken", "features"), ("absent", "speech"), ("absent", "triples"):
        with pytest.raises(kgcap.KgcapError, match=f"'{name}' was skipped"):
            getattr(videos[name], part)
    assert len(list(finished.folder.glob("results/tensorboard/r/*/events.out.tfevents.*"))) == 1


def test_a_second_run_does_nothing(project):
    before = project.stamps("results/**/*")
    assert "Nothing to be done" in project.snakemake()
    assert project.stamps("results/**/*") == before


@pytest.mark.parametrize(
    ("changes", "jobs"),
    [
        ({"dataset": {"split_seed": 1}}, CLIPS),
        ({"frames": {"short_side": 200}}, FRAMES),
        ({"appearance": {"model": "resnet50.a1_in1k"}}, {"fetch_model": 1, "extract_appearance": 2} | TRAIN),
        ({"regions": {"per_frame": 3}}, {"extract_regions": 2} | RETRIEVE),
        ({"speech": {"voice_threshold": 0.6}}, SPEECH),
        ({"specific_graph": {"videos": "train"}}, {"build_specific_graph": 1} | RETRIEVE),
        ({"retrieval": {"per_region": 2}}, RETRIEVE),
        ({"use": {"general_graph": False, "specific_graph": False}}, WORDS),
        ({"use": {"video": False}}, TRAIN),
        ({"training": {"seed": 1}}, TRAIN),
        ({"decoding": {"beam": 3}}, PREDICT),
        ({"runs": {"other": {"textkg": {"blocks": 3}}}}, TRAIN),
        ({"dataset": {"keep_frames": False}, "frames": {"fps": 2}}, {}),
    ],
    ids=str,
)
def test_a_setting_reruns_its_stage_and_what_follows(project, changes, jobs):
    project.configure(**changes)
    assert project.planned() == jobs


@pytest.mark.parametrize(
    ("file", "jobs"),
    [
        ("src/kgcap/data/datasets/table.py", CLIPS),
        ("src/kgcap/data/media/video.py", FRAMES),
        ("src/kgcap/extract/appearance/timm_model.py", {"extract_appearance": 2} | TRAIN),
        ("src/kgcap/extract/regions/detr.py", {"extract_regions": 2} | RETRIEVE),
        ("src/kgcap/extract/appearance/dinov2.py", {}),
        ("src/kgcap/extract/speech/whisper_model.py", SPEECH),
        ("src/kgcap/knowledge/textblob_phrases.py", {"build_specific_graph": 1} | RETRIEVE),
        ("src/kgcap/knowledge/conceptnet.py", GENERAL),
        ("src/kgcap/data/alignment.py", GENERAL | {"report_skipped": 2}),
        ("src/kgcap/knowledge/candidates.py", RETRIEVE),
        ("src/kgcap/knowledge/vocabulary.py", WORDS),
        ("src/kgcap/models/layers.py", TRAIN),
        ("workflow/scripts/predict.py", PREDICT),
        ("src/kgcap/metrics/rouge.py", SCORE),
    ],
)
def test_changed_code_reruns_its_stage_and_what_follows(project, file, jobs):
    project.append(file, "\nCHANGED = True\n")
    assert project.planned() == jobs


def test_comments_and_a_reinstall_rerun_nothing(project):
    for file in [*project.folder.glob("src/**/*.py"), *project.folder.glob("workflow/*/*")]:
        project.append(file, "\n# A comment.\n")
    for name in "captions.csv", "triples.tsv":
        (project.folder / name).touch()
    assert project.planned() == {}


def test_moving_the_videos_extracts_nothing(project):
    (project.folder / "my videos").rename(project.folder / "moved")
    (project.folder / "captions.csv").rename(project.folder / "moved/captions.csv")
    project.configure(
        dataset={"videos": "moved", "annotations": "moved/captions.csv"},
        general_graph={"source": "./triples.tsv"},
    )
    assert project.planned().keys() <= {"report_skipped", "score_run"}  # which names the folder


@pytest.mark.parametrize(
    ("file", "text", "jobs"),
    [
        ("captions.csv", "cat_zoom,a cat looks up,train\n", CLIPS),
        ("triples.tsv", "IsA\tcat\tacrobat\n", GENERAL),
        ("my videos/cat_zoom.mp4", "\0" * 8, ONE_SHARD | {"report_skipped": 2} | GRAPHS),
        ("my videos/rocket_zoom.mp4", "\0" * 8, {}),  # not annotated
    ],
    ids=["captions", "triples", "video", "unused video"],
)
def test_a_changed_input_reruns_its_readers_even_if_it_looks_older(project, file, text, jobs):
    project.append(file, text)
    os.utime(project.folder / file, (1e9, 1e9))
    assert project.planned() == jobs


def test_adding_a_video_extracts_only_its_shard(project):
    before = project.stamps("results/data/d/frames/*/*.h5")
    project.append("captions.csv", "rocket_zoom,a rocket stands,train\n")
    assert project.planned() == ONE_SHARD | CLIPS | GRAPHS
    project.snakemake("frames")
    after = project.stamps("results/data/d/frames/*/*.h5")
    assert [path.stem for path in after if after[path] != before[path]] == [shard_of("rocket_zoom", 2)]


def test_results_of_other_settings_stay_beside_the_first(project):
    project.configure(frames={"fps": 1})
    project.snakemake("frames")
    project.configure()
    assert len(list(project.folder.glob("results/data/d/frames/*"))) == 2
    assert project.planned() == {}


def test_deleted_frames_stay_deleted_until_their_shard_changes(project):
    project.configure(dataset={"keep_frames": False})
    project.snakemake("--delete-temp-output")
    assert not project.stamps("results/data/d/frames/*/*.h5")
    assert project.planned() == {}
    project.append("my videos/cat_zoom.mp4", "\0" * 8)
    assert project.planned() == ONE_SHARD | {"report_skipped": 2} | GRAPHS


def test_a_bad_video_can_be_fatal_and_nothing_finished_is_lost(project):
    project.configure(dataset={"on_bad_video": "error"})
    assert "absent" in project.snakemake(fails=True)
    project.append("my videos/absent.mp4", "not a video either")
    before = project.stamps("results/runs/**/*")
    output = project.snakemake("frames", fails=True)
    assert "broken.mp4 cannot be decoded" in output
    assert "Traceback" not in output
    assert project.stamps("results/runs/**/*") == before
    project.configure()
    assert project.planned("frames") == {"report_skipped": 1}


def test_each_stage_is_a_target(project):
    for made in "data", "runs":
        shutil.rmtree(project.folder / "results" / made)
    frames = {"make_clips", "sample_frames", "report_skipped"}
    graphs = {"make_clips", "transcribe", "report_skipped", "build_specific_graph", "export_general_graph"}
    knowledge = graphs | {"sample_frames", "extract_regions", "retrieve_knowledge"}
    train = frames | knowledge | {"extract_appearance", "embed_words", "train_model"}
    for target, rules in {
        "clips": {"make_clips"},
        "frames": frames,
        "features": frames | {"extract_appearance"},
        "regions": frames | {"extract_regions"},
        "transcripts": {"make_clips", "transcribe", "report_skipped"},
        "graphs": graphs,
        "knowledge": knowledge,
        "train": train,
        "score": train | PREDICT.keys(),
    }.items():
        assert project.planned(target).keys() == rules


def test_a_named_configuration_stands_alone_and_its_mistakes_stop_the_run(project):
    project.append("mine.yaml", "trainig: {epochs: 2}\n")
    output = project.snakemake("--configfile", "mine.yaml", fails=True)
    assert re.search(r"(?s)mine\.yaml.*Did you mean `training`", output)
    assert "Traceback" not in output
    project.append("empty.yaml", "training: {epochs: 2}\n")
    assert "dataset.name: Field required" in project.snakemake("--configfile", "empty.yaml", fails=True)
