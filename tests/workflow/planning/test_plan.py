from types import SimpleNamespace

import pytest
import yaml
from made_data import DEMO, ROOT

from kgcap.cli import main
from kgcap.errors import KgcapError
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.planning.study import Study
from kgcap.workflow.preflight.video_index import shard_of

THREE = "video,caption\ncat_pan,a\ncat_zoom,b\ncoffee_pan,c"
SPLIT = "video,caption,split\ncat_pan,a,train\ncat_zoom,b,val\ncoffee_pan,c,test"


def configure(folder, table, dataset=None, **sections):
    (folder / "c.csv").write_text(table)
    own = {
        "name": "d",
        "format": "table",
        "annotations": str(folder / "c.csv"),
        "videos": str(DEMO / "videos"),
    }
    return {"dataset": own | (dataset or {}), "downloads": str(folder / "downloads"), **sections}


def plan(*arguments, **sections):
    planned = Plan(Study(configure(*arguments, **sections), ROOT / "resources", "mine.yaml"), ROOT)
    planned.require(planned.study.own)
    return planned


@pytest.mark.parametrize(
    ("table", "sections", "message"),
    [
        ("video,caption\ncat_pan,a\n./cat_pan.mp4,b", {}, "Spell the video one way"),
        ("video,caption,split\ncat_pan,a,train\ncat_zoom,b,val", {}, r"no test clips.*decoding\.split"),
        ("video,caption,split\ncat_pan,a,test", {}, "no train clips"),
        ("video,caption,start,end\ncat_pan,a,0,1", {"regions": {"frames_per_video": 4}}, "another scene"),
        ("video,caption\ncat_pan,a", {}, "cannot be divided"),
        ("video,caption,start,end\ncat_pan,a,0,1", {"motion": {"backend": "hdf5"}}, r"motion\.step"),
        (THREE, {"decoding": {"split": "holdout"}}, r"dataset\.holdout"),
    ],
)
def test_data_that_does_not_fit_stops_the_planning(tmp_path, table, sections, message):
    with pytest.raises(KgcapError, match=message):
        plan(tmp_path, table, **sections)


@pytest.mark.parametrize(
    ("table", "dataset", "sections", "message"),
    [
        ("video,caption\nx,a\ny,b\nz,c", {}, {}, "correct `dataset.videos`"),
        (SPLIT.replace("coffee_pan", "none"), {}, {}, "needs the test split, and none of its videos is in"),
        (THREE, {}, {"motion": {"backend": "c3d", "weights": "."}}, "is not a file"),
        (THREE, {}, {"specific_graph": {"backend": "stanza", "weights": __file__}}, "is not a folder"),
        (THREE, {}, {"speech": {"model": "./models/whisper"}}, "neither a folder nor a model's name"),
        (THREE, {}, {"regions": {"backend": "concepts"}}, "cannot fill 5 folds"),
        (THREE, {}, {"downloads": "$NOT_SET/x"}, "Correct `downloads`"),
        (THREE, {"annotations": "gone.csv"}, {}, "Correct `dataset.annotations`"),
        (THREE, {"videos": None}, {}, "Set `dataset.videos`"),
        (THREE + "\nnone,d", {"on_bad_video": "error"}, {}, "1 of 4 annotated videos"),
        (THREE, {}, {"speech": {"backend": "files"}}, "Set `speech.source` to a folder of subtitles"),
        (THREE, {}, {"motion": {"backend": "resnext3d", "weights": "gone.pth"}}, "github.com/kenshohara"),
        (THREE, {}, {"specific_graph": {"transcripts": "gone"}}, "Correct `specific_graph.transcripts`"),
    ],
)
def test_what_is_missing_is_named_with_its_remedy(tmp_path, table, dataset, sections, message):
    (missing,) = plan(tmp_path, table, dataset, **sections).missing
    assert message in missing


def test_only_shards_with_videos_are_planned(tmp_path):
    table = "video,caption,split\ncat_pan,a,train\ncat_zoom,b,val\nnone,c,train"
    planned = plan(tmp_path, table, decoding={"split": "val"})
    *shards, report = planned.targets("regions")(None)
    assert {name[-13:-3] for name in shards} == {shard_of("cat_pan", 16), shard_of("cat_zoom", 16)}
    assert list(
        planned.not_found(SimpleNamespace(dataset="d", stage="frames", key=report.split("/")[-2]))
    ) == ["none"]


def test_a_videos_shard_never_changes():
    assert shard_of("123456789", 16) == "007-of-016"  # CRC-32's check value, 0xCBF43926


def test_only_what_the_user_has_not_given_is_downloaded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    (tmp_path / "mine").write_text("weights")
    speech_only = {"video": False, "regions": False, "general_graph": False, "specific_graph": False}
    wanted = " ".join(map(str, plan(tmp_path, THREE).downloads.pending()))
    assert "conceptnet-assertions-5.7.0" in wanted
    assert (wanted.count("MiniLM"), wanted.count("whisper-base")) == (1, 1)
    own = {"speech": {"weights": str(tmp_path / "mine")}, "words": {"model": str(tmp_path)}}
    assert not plan(tmp_path, THREE, use=speech_only, **own).downloads.receipts


@pytest.mark.parametrize("own", [[], ["model"], ["weights"], ["model", "weights"]], ids=str)
def test_wordpieces_and_nltks_data_are_each_given_or_downloaded(tmp_path, monkeypatch, own):
    monkeypatch.setenv("MINE", str(tmp_path))
    concepts = {"backend": "nltk"} | dict.fromkeys(own, "$MINE")
    planned = plan(tmp_path, THREE, captioner={"backend": "cat"}, concepts=concepts)
    assert not planned.missing
    assert planned.opened["d"].assets(planned.runs["cat"].steps["concepts"]).own == dict.fromkeys(
        own, tmp_path
    )
    names = {"model": "google-bert/bert-base-uncased", "weights": "nltk_data"}
    fetched = {model.model for model in planned.downloads.models.values() if model.section == "concepts"}
    assert fetched == {name for key, name in names.items() if key not in own}


def test_new_weights_under_the_old_name_are_noticed(tmp_path):
    def content(weights):
        (tmp_path / "mine").write_text(weights)
        planned = plan(tmp_path, THREE, appearance={"weights": str(tmp_path / "mine")})
        return planned.opened["d"].digest(planned.runs["textkg"].steps["appearance"], None)

    assert content("a") == content("a") != content("b")


def test_check_lists_everything_at_once(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.chdir(tmp_path)

    def check(*files):
        return main(["check", "--configfile", *(str(tmp_path / name) for name in files)]), capsys.readouterr()

    (tmp_path / "light.yaml").write_text(yaml.dump(configure(tmp_path, SPLIT + "\nnone,d,train")))
    status, printed = check("light.yaml")
    assert status == 0
    assert "has 1 of 2 train, 1 of 1 val, 1 of 1 test videos; not none" in printed.out
    assert "facebook/detr-resnet-50" in printed.out

    (tmp_path / "paper.yaml").write_text("preset: paper\ndataset: {videos: nowhere}")
    status, printed = check("light.yaml", "paper.yaml")
    assert status == 1
    for text in "`dataset.videos`", "`motion.weights`", "`regions.weights`", "py-bottom-up-attention":
        assert text in printed.err
    assert not (tmp_path / "downloads").exists()

    (tmp_path / "bad.yaml").write_text("dataset: [")
    status, printed = check("bad.yaml")
    assert (status, "bad.yaml" in printed.err) == (1, True)
