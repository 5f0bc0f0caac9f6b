"""The papers' extractors, importers and preset, through the real workflow."""

import json
import shutil

import numpy as np
import pytest
from made_caption import assert_reads_as_the_workflow
from made_data import DEMO
from made_detectron2 import write_labels, write_narrow_config, write_narrow_visual_genome
from made_glove import write_glove
from made_imports import write_hdf5_features, write_hdf5_regions, write_mart
from made_motion import WRITERS
from made_project import Project
from made_stanza import write_stanza
from made_timm import write_clip, write_inception_resnet_v2, write_resnet200
from marks import long

from kgcap.cli import main
from kgcap.store.arrays import Shards
from kgcap.store.transcripts import read_transcripts

SMALL = {"textkg": {"width": 32, "heads": 2, "feed_forward": 32}, "training": {"epochs": 1}}
SRT = "1\n00:00:00,500 --> 00:00:02,500\nThe black cat sleeps.\n"


def steps(*spans):
    return {"duration": 6, "timestamps": spans, "sentences": [f"a cat until {end}" for _, end in spans]}


def write_annotations(folder, format):
    """A few clips in the shape of each official file."""
    splits = {"a": "train", "b": "train", "c": "train", "d": "val", "e": "test"}
    step = {"segment": [0, 3], "id": 0, "sentence": "fry it"}
    files = {
        "youcook2": {
            "y.json": {
                "database": {video: {"subset": splits[video], "annotations": [step]} for video in "abcd"}
            }
        },
        "activitynet": {
            "train.json": {f"v_{video}": steps([0, 3], [3, 7]) for video in "abc"},
            "anet_entities_val_1.json": {f"v_{video}": steps([0, 2], [2, 6]) for video in "def"},
            "anet_entities_val_2.json": {"v_d": steps([0, 5])},
        },
        "msrvtt": {
            "m.json": {
                "videos": [{"video_id": video, "split": split} for video, split in splits.items()],
                "sentences": [{"video_id": video, "caption": "a cat"} for video in splits],
            }
        },
        "msvd": {
            "sents.txt": "vid1\ta cat\nvid1201\ta dog\nvid1301\ta cow\n",
            "youtube_mapping.txt": "a_0_5 vid1\nb_0_5 vid1201\nc_0_5 vid1301\n",
        },
        "vatex": {
            f"vatex_{split}.json": [{"videoID": f"{video}_000000_000010", "enCap": ["A cat."]}]
            for video, split in splits.items()
        },
    }[format]
    for name, content in files.items():
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return {"name": "d", "format": format, "annotations": list(files), "shards": 1}


@pytest.mark.parametrize("format", ["youcook2", "activitynet", "msrvtt", "msvd"])
def test_the_paper_preset_dry_runs_and_says_what_is_missing(tmp_path, format):
    project = Project(tmp_path, {"preset": "paper", "dataset": write_annotations(tmp_path, format)}).install()
    source = "import" if format in ("youcook2", "activitynet") else "extract"
    rules = {f"{source}_appearance", f"{source}_motion", "detect_regions", "transcribe", "download_file"}
    assert rules | {"fetch_model", "train_model", "score_run"} <= project.planned().keys()
    if format == "youcook2":
        refusal = project.snakemake(fails=True)
        assert all(
            f"`{key}`" in refusal for key in ("dataset.videos", "appearance.source", "regions.weights")
        )
        assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("format", ["msvd", "msrvtt", "vatex"])
def test_the_paper_preset_dry_runs_cat_with_none_of_textkgs_stages(tmp_path, format):
    config = {
        "preset": "paper",
        "captioner": {"backend": "cat"},
        "dataset": write_annotations(tmp_path, format),
    }
    assert Project(tmp_path, config).install().planned().keys() == {
        *("download_file", "fetch_model", "make_clips", "sample_dense_frames", "report_skipped"),
        *("prepare_backbone", "label_concepts", "train_model", "predict", "score_run"),
    }


def test_a_run_from_imports_alone(tmp_path, capsys):
    config = {
        "preset": "paper",
        "dataset": write_annotations(tmp_path, "activitynet"),
        "appearance": {"source": "mart", "durations": "mart/yc2_duration_frame.csv"},
        "regions": {"backend": "files", "source": "regions.h5"},
        "speech": {"backend": "files", "source": "subtitles"},
        "specific_graph": {"weights": "stanza"},
        "general_graph": {"source": str(DEMO / "conceptnet.tsv")},
        "words": {"weights": "glove.zip", "min_count": 1},
        "use": {"selection": False},
        **SMALL,
    }
    write_mart(tmp_path / "mart", "abcde")
    write_hdf5_regions(tmp_path / "regions.h5", "abcdef")
    write_stanza(tmp_path / "stanza")
    write_glove(tmp_path / "glove.zip")
    (tmp_path / "subtitles").mkdir()
    for video in "abcdf":
        (tmp_path / f"subtitles/v_{video}.en.srt").write_text(SRT)
    project = Project(tmp_path, config).install()
    project.snakemake()

    model = project.read("results/runs/textkg/model/model.json")
    assert (model["sizes"]["video"], model["sizes"]["region"], model["sizes"]["word"]) == (3072, 8, 300)
    scores = project.read("results/runs/textkg/scores.json")
    assert scores["coverage"] == {"scored": 4, "total": 6, "missing": ["v_f#0", "v_f#1"]}
    assert {stage: own["skipped"] for stage, own in scores["videos"].items()} == {
        "appearance": 1,
        "motion": 1,
        "regions": 0,
        "transcripts": 1,
    }
    assert not any("checkpoint" in note for note in scores["notes"])
    files = [tmp_path / "results/runs/textkg/paragraphs.json", *sorted(tmp_path.glob("anet_*"))]
    assert main(["score", *map(str, files), "--level", "paragraph", "--no-meteor", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["rouge_l"] == scores["paragraph"]["rouge_l"]
    assert main(["caption", str(DEMO / "videos"), "--model", str(tmp_path / "results/runs/textkg")]) == 1
    assert capsys.readouterr().err.count("was trained on imported appearance") == 1

    (tmp_path / "mart/yc2_duration_frame.csv").touch()
    assert project.planned() == {}
    np.save(tmp_path / "mart/a_bn.npy", np.ones((12, 1024)))
    assert project.planned().keys() == {
        "import_motion",
        "report_skipped",
        "train_model",
        "predict",
        "score_run",
    }


def test_msvds_imports_may_have_youtubes_names(tmp_path):
    config = {
        "dataset": write_annotations(tmp_path, "msvd"),
        "appearance": {"backend": "hdf5", "source": "features.h5"},
        "speech": {"backend": "files", "source": "."},
    }
    write_hdf5_features(tmp_path / "features.h5", ["a_0_5", "b_0_5", "vid1301"])
    (tmp_path / "a_0_5.srt").write_text(SRT)
    Project(
        tmp_path, config | {"use": {"regions": False, "general_graph": False, "specific_graph": False}}
    ).install().snakemake("features", "transcripts")
    data = tmp_path / "results/data/d"
    assert set(Shards(data.glob("appearance/*/*.h5"), "appearance")) == {"vid1", "vid1201", "vid1301"}
    assert list(read_transcripts(data.glob("transcripts/*/*.parquet"))) == ["vid1"]


@long
def test_a_moved_model_brings_its_extractors_own_weights(tmp_path, monkeypatch):
    rows = "cat_zoom,a cat,train\ncat_pan,a cat,val\ncat_then_coffee,a cup,test\n"
    config = {
        "dataset": {"name": "d", "format": "table", "annotations": "c.csv", "videos": str(DEMO / "videos")},
        "frames": {"fps": 0.5},
        "appearance": {"backend": "clip", "weights": "clip.safetensors"},
        "motion": {"backend": "resnext3d", "weights": "resnext.pth"},
        "speech": {"backend": "none"},
        "use": dict.fromkeys(["regions", "text", "general_graph", "specific_graph"], False),
        "tokens": {"video_steps": 3},
        **SMALL,
    }
    config["dataset"]["shards"] = 1
    project = Project(tmp_path, config).install()
    project.append("c.csv", f"video,caption,split\n{rows}")
    weights = write_clip(tmp_path / "clip.safetensors"), WRITERS["resnext3d"](tmp_path / "resnext.pth")
    project.snakemake()
    moved = (tmp_path / "results/runs/textkg/model").rename(tmp_path / "moved")
    for file in weights:
        file.write_text("overwritten in place")
    assert_reads_as_the_workflow(project, "textkg", moved, DEMO / "videos", monkeypatch)


@pytest.fixture
def real_clip(real_data, tmp_path):
    """A project with one real clip in each split, sampled once."""
    (tmp_path / "c.csv").write_text("video,caption,split\nvideo9908,a,train\nvideo24,b,val\nvideo176,c,test")
    dataset = {"name": "d", "format": "table", "annotations": "c.csv", "shards": 1}
    videos = {"videos": str(real_data / "msrvtt/with-audio/videos")}
    return Project(tmp_path, {"dataset": dataset | videos, "frames": {"fps": 0.01}}).install()


def feature_sizes(project, stage):
    folders = project.folder.glob(f"results/data/d/{stage}/*")
    features = [Shards(folder.glob("*.h5"), stage)["video9908"]["features"][:] for folder in folders]
    assert all(np.isfinite(values).all() and values.std() > 0 for values in features)
    return sorted(values.shape for values in features)


@pytest.mark.parametrize(
    ("picture", "write", "motion", "sizes"),
    [
        ("inception-resnet-v2", write_inception_resnet_v2, "resnext3d", (1536, 2048)),
        pytest.param("resnet200", write_resnet200, "bn-inception", (2048, 1024), marks=long),
        pytest.param("clip", write_clip, "c3d", (512, 4096), marks=long),
    ],
)
def test_each_extractor_of_features_on_a_real_clip(real_clip, picture, write, motion, sizes):
    real_clip.configure(
        appearance={"backend": picture, "weights": str(write(real_clip.folder / "picture.safetensors"))},
        motion={"backend": motion, "weights": str(WRITERS[motion](real_clip.folder / "motion.pth"))},
    )
    real_clip.snakemake("features", "--set-threads", "extract_appearance=1", "extract_motion=1")
    assert feature_sizes(real_clip, "appearance") == [(1, sizes[0])]
    assert feature_sizes(real_clip, "motion") == [(1, sizes[1])]


def test_detectron2_on_a_real_clip(real_clip):
    if not shutil.which("conda"):
        pytest.skip("put conda on PATH to run Detectron2 in its environment")
    folder = real_clip.folder
    write_narrow_config(folder / "narrow.yaml")
    write_labels(folder / "labels.txt")
    regions = {"backend": "detectron2", "config": "narrow.yaml", "labels": "labels.txt"}
    real_clip.configure(regions=regions | {"weights": str(write_narrow_visual_genome(folder / "vg.pkl"))})
    assert "kgcap convert" in real_clip.snakemake("regions", fails=True)
    assert main(["convert", str(folder / "vg.pkl"), str(folder / "vg.safetensors")]) == 0
    real_clip.configure(regions=regions | {"weights": "vg.safetensors"})
    real_clip.snakemake("regions", "--sdm", "conda")
    assert feature_sizes(real_clip, "regions") == [(6, 128)]
