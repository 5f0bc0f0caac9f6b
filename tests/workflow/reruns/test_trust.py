"""Whatever happened before, a run that succeeds leaves what a run from nothing leaves."""

import json
import random
import re
import shutil

import pytest
from made_mishaps import FAILURES, RUN, damage, delete, edit, fail, spoil, tiny_project
from made_project import result_files
from marks import long, on_cpu

from kgcap.workflow.reruns.code import code_digests

MODEL = "results/runs/r/model"
TRAIN = {"train_model": 1, "predict": 1, "score_run": 1}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = tiny_project(tmp_path_factory.mktemp("tiny"))
    project.kgcap(*RUN)
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "copy")


def model_of(project):
    return {path: content for path, content in result_files(project).items() if path.is_relative_to(MODEL)}


def warning_of_show(project):
    return project.kgcap("show", "results/runs/r").partition("warning: ")[2]


def befall(project, draw):
    print(edit(project, draw))
    for _ in range(draw.randrange(2)):
        print(draw.choice([edit, delete, damage])(project, draw))
    failure = draw.choice(FAILURES), draw.choice(["results", "runs", "runs"]), draw.randrange(4)
    targets = draw.choice([[], [], ["train"]])
    print(failure, targets, "struck" if fail(project, *failure, targets)[0] else "finished")
    for _ in range(draw.randrange(3)):
        print(draw.choice([edit, delete, damage])(project, draw))


def assert_as_from_nothing(project, folder):
    fresh = project.copy(folder)
    for made in "results", ".snakemake":
        shutil.rmtree(fresh.folder / made)
    fresh.kgcap(*RUN, server=1)
    ours, expected = result_files(project), result_files(fresh)
    assert {"weights.safetensors", "scores.json"} <= {path.name for path in expected}
    # run.json also spells out settings that change no result, as they were when it was written.
    assert [path for path in expected if ours.get(path) != expected[path] and path.name != "run.json"] == []
    stated = [own.read("results/runs/r/run.json")["configuration"]["runs"] for own in (project, fresh)]
    assert stated[0] == stated[1]


@on_cpu
@pytest.mark.parametrize(
    ("seed", "lengths"),
    [(0, (1, 1)), *(pytest.param(seed, (1, 2, 4), marks=long) for seed in range(1, 7))],
    ids=str,
)
def test_any_history_ends_as_a_run_from_nothing(project, tmp_path, seed, lengths):
    """Compared after each stretch of failed runs, as a later mishap can make a job redo what was stale."""
    draw = random.Random(seed)
    for stretch, length in enumerate(lengths):
        for _ in range(length):
            befall(project, draw)
        project.kgcap(*RUN)
        assert project.planned() == {}
        assert_as_from_nothing(project, tmp_path / f"fresh{stretch}")


def test_a_failed_retraining_keeps_the_model_and_its_scores_are_marked(project):
    before = model_of(project)
    assert warning_of_show(project) == ""
    project.configure(training={"learning_rate": 0.00271})
    struck, said = fail(project, "full", "weights")
    assert struck
    assert "Out of date until a run succeeds: results/runs/r/scores.json" in said
    assert model_of(project) == before
    assert "training.learning_rate is 0.00271 there, and was 0.01" in warning_of_show(project)
    assert "Its earlier results are kept in results/earlier/r/1." in said

    assert "made with other settings" in project.kgcap(*RUN, "--touch", fails=True)
    assert fail(project, "power", "decoding")[0]
    assert model_of(project) == before
    project.configure()
    assert project.planned() == {}

    project.configure(training={"learning_rate": 0.00271})
    shutil.rmtree(project.folder / ".snakemake")
    assert project.planned() == TRAIN
    assert "resuming at step" in project.kgcap(*RUN, "train")
    assert project.read(f"{MODEL}/model.json")["recipe"]["training"]["learning_rate"] == 0.00271
    assert f"{MODEL}/model.json has changed since" in warning_of_show(project)
    assert project.planned() == {"predict": 1, "score_run": 1}
    (kept,) = project.folder.glob("results/earlier/r/*")
    assert {path: (kept / path.relative_to("results/runs/r")).read_bytes() for path in before} == before
    assert (kept / "scores.json").exists()


def test_a_job_that_ends_early_with_the_status_0_vouches_for_nothing(project):
    project.append("captions.csv", "a,another caption,train\n")
    struck, said = fail(project, "vanish", "clips", targets=["clips"])
    assert struck and "error: The job did not come to its end" in said
    assert "WorkflowError" not in said
    assert project.planned("clips") == {"make_clips": 1}


def test_every_file_is_missed_and_its_damage_seen(project):
    """One dry run for each job, as a job that must run would hide those after it."""
    draw = random.Random(0)
    for pattern, rule in [
        ("data/d/frames/*/001-of-001.json", "sample_frames"),
        ("data/d/words/*.h5", "embed_words"),
        ("runs/r/model/weights.safetensors", "train_model"),
        ("runs/r/model/decoding.json", "predict"),
        ("runs/r/videos.h5", "score_run"),
        ("runs/r/.records/scores.json.record", "score_run"),
    ]:
        (path,) = project.folder.glob(f"results/{pattern}")
        content = path.read_bytes()
        spoil(path, draw)
        assert rule in project.planned()
        path.rename(project.folder / "aside")
        assert rule in project.planned()
        (project.folder / "aside").rename(path).write_bytes(content)
    assert project.planned() == {}


def test_a_lost_file_is_rebuilt_and_nothing_that_it_gave_is_redone(project):
    later = project.stamps("results/runs/**/*") | project.stamps("results/data/d/appearance/*/*")
    before = result_files(project)
    shutil.rmtree(project.folder / "results/data/d/frames")
    (project.folder / "results/data/d/clips.parquet").unlink()
    assert "is kept, since its inputs came out as they were" in project.kgcap(*RUN)
    assert result_files(project) == before
    assert {path: path.stat().st_mtime_ns for path in later} == later


def test_only_new_and_replaced_videos_are_extracted(project):
    def unchanged(*arguments):
        said = project.kgcap(*RUN, "features", *arguments)
        return {
            rule: int(kept)
            for rule, kept in re.findall(r" (\w+) .*: (\d+) of \d+ videos are unchanged", said)
        }

    videos = sorted((project.folder / "videos").iterdir())
    shutil.copy(videos[1], videos[0])
    shutil.copy(videos[1], videos[1].with_stem("new"))
    videos[2].touch()
    project.append("captions.csv", "new,another caption,train\n")
    assert unchanged() == {"sample_frames": len(videos) - 2, "extract_appearance": len(videos) - 1}
    shards = {path: path.read_bytes() for path in project.folder.glob("results/data/d/*/*/001-of-001.h5")}
    assert unchanged("--forcerun", "sample_frames", "extract_appearance") == {}
    assert {path: path.read_bytes() for path in shards} == shards
    project.append("src/kgcap/data/media/video.py", "UNUSED = 1\n")
    videos[2].touch()
    assert "sample_frames" not in unchanged()


def test_a_test_caption_is_only_scored_again(project):
    def made_again(before, after):
        table = project.folder / "captions.csv"
        table.write_text(table.read_text().replace(before, after))
        return set(re.findall(r"^\S+ (\w+) .*done in", project.kgcap(*RUN), re.MULTILINE))

    assert made_again("f,the cup", "f,one man") == {"make_clips", "score_run"}
    assert "train_model" in made_again("d,the cup", "d,one man")  # which chooses the checkpoint


def test_the_plan_counts_the_new_videos_and_goes_by_earlier_jobs(project):
    shutil.copy(project.folder / "videos/a.mp4", project.folder / "videos/new.mp4")
    project.append("captions.csv", "new,another caption,train\n")
    plan = project.kgcap(*RUN, "-n")
    rows = {line.split()[0]: " ".join(line.split()[1:]) for line in plan.splitlines() if line}
    assert re.fullmatch(
        r"1 1 \d+ s 0.0 MB Changed: a video or another file that it reads", rows["sample_frames"]
    )
    assert re.fullmatch(r"1 1 \d+ s 0.0 MB follows, .*", rows["extract_appearance"])
    assert re.fullmatch(r"all, about \d+ s on \d+ cores? and .*", rows["In"]) and "~" not in plan
    assert "rule train_model:" not in plan
    assert "rule train_model:" in project.kgcap(*RUN, "-n", "--details")
    assert re.search(r"^1 of \d+ jobs done, about \d+ s left$", project.kgcap(*RUN, "frames"), re.MULTILINE)


def test_snakemakes_own_notes_and_file_times_decide_nothing(project):
    shutil.rmtree(project.folder / ".snakemake")
    for path in project.folder.glob("results/data/**/*.h5"):
        path.touch()
    assert project.planned() == {}
    project.configure(decoding={"beam": 2})
    assert project.planned() == {"predict": 1, "score_run": 1}


def test_forcing_and_touching_work_as_in_snakemake(project):
    before = project.stamps("results/runs/r/scores.json")
    project.kgcap(*RUN, "--forcerun", "score_run")
    assert project.stamps("results/runs/r/scores.json") != before
    project.configure(dataset={"keep_frames": False})
    project.kgcap(*RUN, "--delete-temp-output")
    project.append("src/kgcap/data/media/video.py", "UNUSED = 1\n")
    assert "extract_appearance" in project.planned()
    project.kgcap(*RUN, "--touch")
    assert project.planned() == {}


def test_code_that_is_edited_during_a_run_and_put_back_is_not_taken_for_the_planned(project):
    """The first job edits its own script, which it has read by then, and that of the next."""
    scripts = [project.folder / f"workflow/scripts/{name}.py" for name in ("make_clips", "report_skipped")]
    for script in scripts:
        project.append(scripts[0], f"Path({str(script)!r}).open('a').write('EDITED = True')\n")
    planned = [script.read_text() for script in scripts]
    project.append("captions.csv", "a,another caption,train\n")
    project.kgcap(*RUN, "frames")
    for script, text in zip(scripts, planned, strict=True):
        script.write_text(text)
    assert project.planned("frames") == {"report_skipped": 1}


def test_a_new_file_that_gives_the_same_words_still_reaches_the_model(project):
    project.append("glove.txt", "zebra 1 2 3 4\n")
    project.kgcap(*RUN, "train")
    assert "zebra" in (project.folder / MODEL / "extractors/words/weights/glove.txt").read_text()


def test_an_edited_default_of_a_new_setting_reruns_its_stage(project):
    schema = project.folder / "src/kgcap/config/schema.py"
    schema.write_text(schema.read_text().replace("    warmup: ", "    scale: float = 1.0\n    warmup: "))
    assert "Nothing to be done" in project.kgcap(*RUN)
    schema.write_text(schema.read_text().replace("    scale: float = 1.0", "    scale: float = 50.0"))
    assert project.planned() == TRAIN


def test_a_users_back_end_is_not_rerun_by_a_release_that_tidies_what_it_imports(project):
    project.append("src/kgcap/extract/appearance/colour.py", "import kgcap.utils.spacing\n")
    project.kgcap(*RUN, "--touch")
    table = project.folder / "src/kgcap/workflow/reruns/stages.yaml"
    project.append("src/kgcap/utils/spacing.py", "UNUSED = 1\n")
    assert "extract_appearance" in project.planned()
    (tidied,) = code_digests(project.folder / "src/kgcap/utils/spacing.py", "").values()
    table.write_text(re.sub(r"(kgcap\.utils\.spacing): .*", rf'\1: "{tidied}"', table.read_text()))
    assert project.planned() == {}


def test_a_users_own_rule_follows_the_scores(project):
    rule = 'rule mine:\n    input: "results/runs/r/scores.json"\n    output: "mine.json"\n'
    project.append("Snakefile", f'\n{rule}    shell: "cp {{input}} {{output}}"\n')
    project.snakemake("mine")
    assert project.planned("mine.json") == {}
    (project.folder / "results/runs/r/videos.h5").unlink()
    assert project.planned("mine.json") == {"score_run": 1, "mine": 1}


def test_a_record_of_a_later_format_is_not_overwritten(project):
    record = project.folder / "results/runs/r/.records/model.record"
    content = json.loads(record.read_text())
    content["kgcap"]["format_version"] += 1
    record.write_text(json.dumps(content))
    assert "Upgrade kgcap" in project.kgcap(*RUN, fails=True)
