import re

import pytest
import yaml
from made_data import ROOT

from kgcap.config.backends import BACKENDS
from kgcap.config.files import read_config_files
from kgcap.config.loader import load_config, user_path
from kgcap.errors import KgcapError
from kgcap.workflow.planning.inputs import steps_of
from kgcap.workflow.planning.study import Study

BASE = """
dataset: {name: d, format: table, annotations: c.csv, videos: v}
general_graph: {source: c.tsv}
"""


def load(text=""):
    return load_config(yaml.safe_load(BASE + text), ROOT / "resources/presets", "mine.yaml")


def keys(text=""):
    (run,) = load(text).runs.values()
    return {stage: step.key for stage, step in steps_of(run).items()}


def test_a_run_overrides_the_file_which_overrides_the_preset():
    runs = load("""
regions: {per_frame: 3, short_side: 100}
training: {learning_rate: 1e-3}
runs: {plain: , 7: {regions: {per_frame: 2}, use: }}
""").runs
    assert [
        (run.regions.backend, run.regions.short_side, run.regions.per_frame) for run in runs.values()
    ] == [
        ("detr", 100, 3),
        ("detr", 100, 2),
    ]
    assert runs["7"].training.learning_rate == 0.001


def test_the_paper_preset_gives_each_captioner_its_papers_training():
    runs = load("""
preset: paper
training: {seed: 3}
runs: {textkg: , cat: {captioner: {backend: cat}}, short: {captioner: {backend: cat}, training: {epochs: 2}}}
""").runs
    assert [
        (own.epochs, own.batch_size * own.captions_per_pass, own.learning_rate, own.keep, own.seed)
        for own in (run.training for run in runs.values())
    ] == [(50, 6, 1e-4, "best", 3), (15, 48, 3e-4, "last", 3), (2, 48, 3e-4, "last", 3)]
    cat = runs["cat"]
    assert (cat.backbone.model, cat.backbone.frames, cat.cat.layers) == ("base", 64, 12)


def test_another_back_end_inherits_no_model_and_no_file():
    runs = load("""
appearance: {model: resnet50, weights: mine.safetensors, frames_per_video: 4}
regions: {short_side: 100}
runs:
  other: {appearance: {backend: dinov2}, regions: {backend: spoken}}
  same: {appearance: {backend: timm}}
""").runs
    assert runs["other"].appearance.model_dump(exclude_none=True) == {
        "backend": "dinov2",
        "model": "facebook/dinov2-small",
        "frames_per_video": 4,
        "precision": "float32",
    }
    assert (runs["same"].appearance.model, runs["same"].appearance.weights) == (
        "resnet50",
        "mine.safetensors",
    )


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("youcook2", ("mart", "mart", 2, 4, "val", True)),
        ("activitynet", ("mart", "mart", 2, 6, "val", True)),
        ("msrvtt", ("inception-resnet-v2", "resnext3d", 3, 1, "test", False)),
        ("msvd", ("inception-resnet-v2", "resnext3d", 3, 1, "test", False)),
    ],
)
def test_the_paper_preset_follows_the_dataset(format, expected):
    config = load(f"preset: paper\ndataset: {{name: d, format: {format}, annotations: a}}")
    run = config.runs["textkg"]
    chosen = run.appearance.backend, run.motion.backend, run.textkg.blocks, run.words.min_count
    assert (*chosen, run.decoding.split, config.dataset.holdout) == expected
    assert run.training.captions_per_pass == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trainning: {}", "trainning: unknown. Did you mean `training`?"),
        ("training: {epoch: 3}", "training.epoch: unknown. Did you mean `epochs`?"),
        ("training: {Epochs: 3}", "Did you mean `epochs`?"),
        ("runs: {a: {use: {selecton: no}}}", "runs.a.use.selecton: unknown. Did you mean `selection`?"),
        ("epochs: 3", "A key of this name is at `training.epochs` and `parser.epochs`."),
        ("backbone: {backend: swin, model: huge}", "set model to base, small or tiny"),
        ("backbone: {backend: swin, model: tiny}", "set weights to a file of size tiny"),
        ("cat: {layers: 1}", "the graph cannot reach a word"),
        ("speech: {backend: none}", "with no speech, set use.text and use.specific_graph to false"),
        ("preset: lite", "Did you mean `light`?"),
        ("speech: {backend: wisper}", "speech.backend: unknown. Did you mean `whisper`?"),
        ("training: {epochs: 0}", "  training.epochs: Input should be greater than 0 (got 0)"),
        ("runs: {a: {training: {epochs: many}}}", "runs.a.training.epochs: Input should be a valid integer"),
        ("training: {epochs: 0}\nruns: {a: {training: }}", "  training.epochs: Input"),
        ("training: 3", "training: expected `key: value` lines"),
        ("runs: [a, b]", "runs: give each as"),
        ("runs: {../a: {}}", "should match pattern"),
        ("textkg: {blocks: 1}", "set textkg.blocks to 2 or more"),
        ("textkg: {width: 100}", "multiple of heads"),
        ("use: {regions: false}", "knowledge is retrieved for regions"),
        ("dataset: {name: d}", "dataset.annotations: Field required"),
        ("dataset: {name: d, format: table, annotations: {dev: a}}", "should be 'train', 'val' or 'test'"),
        ("speech: {source: subs}", "whisper does not read it. Remove it, or set `speech.backend` to files."),
        ("appearance: {backend: hdf5, model: resnet50}", "appearance.model: the back end hdf5 does not"),
        ("motion: {backend: [c3d]}", "motion.backend: Input should be a valid string"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(text, message):
    with pytest.raises(KgcapError, match=f"(?s)mine.yaml.*{re.escape(message)}"):
        load(text)


def test_paths_take_environment_variables(tmp_path, monkeypatch):
    with pytest.raises(KgcapError, match=r"dataset\.videos.*environment variable"):
        user_path("$CLIPS_FOLDER", "dataset.videos")
    monkeypatch.setenv("CLIPS_FOLDER", str(tmp_path))
    assert user_path("$CLIPS_FOLDER", "dataset.videos", folder=True) == tmp_path
    with pytest.raises(KgcapError, match="is not a file"):
        user_path("$CLIPS_FOLDER", "general_graph.source")


@pytest.mark.parametrize(
    "text", ["training: {epochs: 3}\ntraining: {seed: 1}", "a: {training: 1,\n training: 2}"]
)
def test_a_repeated_key_is_refused(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(KgcapError, match="training: given twice, on lines 1 and 2"):
        read_config_files([tmp_path / "mine.yaml"])


@pytest.mark.parametrize(
    ("text", "changed"),
    [
        ("frames: {fps: 2}", ""),
        ("decoding: {beam: 3}", ""),
        ("frames: {fps: 1}", "frames appearance regions knowledge words model"),
        ("appearance: {model: resnet50}", "appearance model"),
        ("motion: {backend: c3d}", "motion model"),
        ("specific_graph: {transcripts: more}", "graph_speech specific_graph knowledge words model"),
        ("regions: {per_frame: 3}", "regions knowledge words model"),
        ("speech: {language: de}", "transcripts specific_graph general_graph knowledge words model"),
        ("specific_graph: {videos: train}", "specific_graph knowledge words model"),
        ("general_graph: {source: d.tsv}", "general_graph knowledge words model"),
        ("use: {selection: false}", "knowledge words model"),
        ("use: {text: false}", "words model"),
        ("words: {min_count: 4}", "words model"),
        ("training: {seed: 1}", "model"),
    ],
)
def test_a_setting_renames_its_step_and_those_after_it(text, changed):
    assert dict(keys(text).items() - keys().items()).keys() == set(changed.split())


@pytest.mark.parametrize(
    ("off", "stages"),
    [
        ("regions text general_graph specific_graph", "frames appearance"),
        ("text general_graph specific_graph", "frames appearance regions"),
        ("regions general_graph specific_graph", "frames appearance transcripts"),
        ("text specific_graph", "frames appearance regions transcripts general_graph knowledge"),
        ("text general_graph", "frames appearance regions transcripts specific_graph knowledge"),
        ("video regions general_graph specific_graph", "transcripts"),
    ],
)
def test_switches_leave_out_the_stages_that_they_do_not_need(off, stages):
    use = yaml.dump({"use": dict.fromkeys(off.split(), False)})
    assert keys(use).keys() == {*stages.split(), "words", "model"}


@pytest.mark.parametrize("preset", ["light", "paper"])
def test_every_back_end_gets_its_default_model_so_triples_are_ranked(preset):
    run = load(f"preset: {preset}").runs["textkg"]
    for section, backends in BACKENDS.items():
        settings = getattr(run, section)
        assert bool(getattr(settings, "model", "")) == bool(backends[settings.backend].model)
    assert "MiniLM" in steps_of(run)["knowledge"].settings["model"]


def test_without_text_the_speech_still_ranks_the_triples():
    steps = steps_of(load("use: {text: false}").runs["textkg"])
    assert "transcripts" in steps["knowledge"].needs
    assert "transcripts" not in steps["model"].needs


@pytest.mark.parametrize("path", sorted(ROOT.glob("resources/configs/*.yaml")), ids=lambda path: path.name)
def test_supplied_configurations_are_valid(path):
    typed = yaml.safe_load(path.read_text())
    study = Study(typed, ROOT / "resources", path.name)
    assert study.runs.keys() >= typed.get("runs", {}).keys()
    assert all(any(row.runs for row in study.rows(name)) for name in typed.get("experiments", {}))


@pytest.mark.parametrize("user", ["captioner: {backend: cat}", "regions: {backend: concepts}"])
def test_another_spelling_of_a_path_names_the_same_results(user):
    plain, dotted, other = (
        keys(f"{user}\nbackbone: {{backend: swin, weights: {path}}}")
        for path in ("w/a.pt", "./w//a.pt", "w/b.pt")
    )
    assert plain == dotted
    assert plain["model"] != other["model"]
