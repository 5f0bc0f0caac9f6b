"""A moved model on the clips of a video: as in the workflow, by segments and by windows."""

import json
import shutil

import pytest
import torch
from made_awkward import still
from made_caption import assert_reads_as_the_workflow
from made_videos import write_video

import kgcap
from kgcap.models import captioner
from kgcap.store.graphs import write_graph

CAT, CUP = "a cat is sitting", "a cup is on a table"


@pytest.mark.parametrize("run", ["textkg", "cat", "heard", "best", "tuned", "copying"])
def test_a_test_clip_is_read_and_captioned_as_in_the_workflow(trained, models, videos, run, monkeypatch):
    assert_reads_as_the_workflow(trained, run, models[run], videos, monkeypatch)


def test_the_runs_beam_is_the_default(models, videos, monkeypatch):
    beams, model = [], kgcap.load_model(models["textkg"])
    monkeypatch.setattr(
        captioner, "search", lambda *arguments: beams.append(arguments[5].beam) or [[([4], 0)]]
    )
    for beam in None, 2:
        model.caption(videos / "one_frame.mp4", beam=beam)
    assert beams == [3, 2]


def test_a_word_that_the_dataset_lacks_gets_its_pretrained_vector(models, videos, tmp_path):
    from kgcap.knowledge.sbert import Encoder

    (tmp_path / "said.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nA <i>xylophone</i>\n")
    model = kgcap.load_model(models["textkg"])
    assert "xylophone" not in model._read.captioner.readable.ids
    (clip,) = model.caption(videos / "no_audio.mp4", transcripts=tmp_path / "said.srt")
    assert clip.speech == "A xylophone"
    ours = model._read.network.embed.words(torch.tensor([model._read.captioner.readable.ids["xylophone"]]))
    assert ours.detach().numpy() == pytest.approx(Encoder("all-MiniLM-L6-v2", "")(["xylophone"]), abs=1e-5)


def test_subtitles_are_found_by_the_videos_name(caption, videos, tmp_path):
    for day in "monday", "tuesday":
        (tmp_path / day).mkdir()
        (tmp_path / day / "clip.en.vtt").write_text(f"WEBVTT\n\n00:00.000 --> 00:00.100\n{day}\n")
    given = videos / "monday", videos / "tuesday", videos / "7.mp4"
    status, entries, (error,) = caption("heard", *given, "--transcripts", tmp_path, "--explain", "--json")
    assert (status, [entry["speech"] for entry in entries]) == (1, ["monday", "tuesday"])
    assert "no transcript for 7.mp4" in error
    shutil.rmtree(tmp_path / "tuesday")
    _, entries, (error,) = caption("heard", *given[:2], "--transcripts", tmp_path, "--explain", "--json")
    assert [entry["speech"] for entry in entries] == ["monday"]
    assert "Give it one, as tuesday/clip.srt" in error


def test_objects_with_no_matching_triple(caption, models, videos, tmp_path):
    shutil.copytree(models["textkg"], tmp_path / "model")
    write_graph(tmp_path / "model/general_graph.parquet", {}, {("zither", "IsA", "instrument"): 1})
    write_graph(tmp_path / "model/specific_graph.parquet", {}, {})
    status, out, _ = caption(tmp_path, videos / "no_audio.mp4", "--explain")
    assert status == 0
    assert "\n    objects: cat " in out
    assert '    speech: none\n    triples: none\n    "a" ' in out


def test_segments_come_from_a_table_and_one_past_the_end_costs_only_itself(caption, videos, tmp_path):
    rows = [
        "Scenes",
        "Video;From;To;Note",
        "cat_then_coffee;0:03,5;1:05.5;",
        "cat_then_coffee.mp4;0;2,5;a cat",
    ]
    rows += ["cat_then_coffee;1:05.5;1:10;", "007;;;", "elsewhere;0;1;", "clip;0;1;"]
    (tmp_path / "scenes.csv").write_text("\r\n".join(rows))
    status, entries, errors = caption("cat", videos, "--segments", tmp_path / "scenes.csv", "--json")
    assert [(entry["video"], entry["start"], entry["caption"]) for entry in entries] == [
        (str(videos / "007.mp4"), 0, CAT),
        (str(videos / "cat_then_coffee.mp4"), 0, CAT),
        (str(videos / "cat_then_coffee.mp4"), 3.5, CUP),
    ]
    assert entries[-1]["end"] < 10
    assert status == 1
    assert "'clip' is ambiguous" in errors[0]
    assert "before the segment at 65.5 s" in errors[1]
    assert len(errors) == 2


def test_a_long_video_is_cut_like_the_training_clips(caption, models, tmp_path):
    video = write_video(tmp_path / "long.mkv", still(range(33)))
    usual = json.loads((models["cat"] / "model.json").read_text())["clip_seconds"]["usual"]
    assert usual == pytest.approx(1, abs=0.11)
    assert 4 < json.loads((models["heard"] / "model.json").read_text())["clip_seconds"]["uncut"] < 8

    def starts(*options):
        return [entry["start"] for entry in caption("cat", video, "--json", *options)[1]]

    assert starts()[:32] == list(range(32))
    assert starts("--window", "10") == [0, 10, 20]
    assert starts("--whole") == [0]
    assert starts("--segment", "0:20", "25", "--segment", "1", "2") == [1, 20]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--window", "0"], "at least 0.5 seconds"),
        (["--window", "soon"], "The window 'soon' is not a plain number"),
        (["--segment", "5", "2"], "0 <= start < end"),
        (["--segments", "absent.csv"], "Cannot read absent.csv"),
        (["--beam", "0"], "Correct the beam"),
        (["--format", "srt"], "Give --output a folder"),
        (["--transcripts", "."], "reads no speech"),
        (["--model", "."], "is not a trained model's folder"),
    ],
    ids=str,
)
def test_a_wrong_argument_gets_one_message(caption, videos, arguments, message):
    status, out, (error,) = caption("cat", videos / "7.mp4", videos / "007.mp4", *arguments)
    assert (status, out) == (1, "")
    assert message in error


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"recipe": {', '"recipe": {"later": 1,'),
        ('"backend": "cat"', '"backend": "other"'),
        ('"width": 32', '"width": 16'),
    ],
)
def test_a_model_of_another_kgcap_is_refused(models, tmp_path, old, new):
    description = shutil.copytree(models["cat"], tmp_path / "model") / "model.json"
    description.write_text(description.read_text().replace(old, new))
    with pytest.raises(kgcap.KgcapError, match="the kgcap that trained it"):
        kgcap.load_model(tmp_path / "model")


@pytest.mark.parametrize(
    "file", ["decoding.json", "words.h5", "extractors/words/weights/glove.zip", "weights.safetensors"]
)
def test_a_file_lost_in_the_move_is_named(models, tmp_path, file):
    shutil.copytree(models["heard"], tmp_path / "model")
    (tmp_path / "model" / file).unlink()
    with pytest.raises(kgcap.KgcapError, match=file):
        kgcap.load_model(tmp_path / "model")
