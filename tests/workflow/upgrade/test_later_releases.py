"""What a later release may do to the code and the schema, tried in a folder of the first."""

import json
import re
import subprocess
import sys

import pytest
import yaml
from first_release import CONFIG, unpack
from made_data import ROOT
from made_project import Project

from kgcap.config.backends import BACKENDS
from kgcap.config.files import read_config_files
from kgcap.config.keys import FIRST_SETTINGS
from kgcap.config.schema import SECTIONS
from kgcap.workflow.planning.study import Study
from kgcap.workflow.reruns import releases

TABLE = "src/kgcap/workflow/reruns/stages.yaml"


@pytest.fixture
def project(tmp_path):
    unpack(tmp_path)
    return Project(tmp_path, CONFIG | {"report": {"by_default": False}}).install()


def replace(project, name, pattern, text):
    path = project.folder / name
    changed, count = re.subn(pattern, text, path.read_text())
    assert count
    path.write_text(changed)


def release(project):
    command = [sys.executable, "-m", "kgcap.workflow.reruns.releases"]
    subprocess.run(command, env=project.environment, check=True, capture_output=True)


def planned(project, *targets):
    """Without the downloads, which depend on the cache."""
    return {rule: jobs for rule, jobs in project.planned(*targets).items() if rule != "fetch_model"}


def test_the_table_has_every_stage_as_it_is():
    digests = releases.digests_of(stages := releases.all_stages())
    assert digests == yaml.safe_load(releases.TABLE.read_text())["digests"], (
        "A stage's code has changed. If its results have too, add a correction to reruns/stages.yaml. "
        "Then run `make digests`."
    )
    assert {stage for own in releases.corrections().values() for stage in own.stages} <= set(stages)


def test_every_name_of_the_first_release_is_still_a_stage_or_a_setting():
    jobs = yaml.safe_load(releases.TABLE.with_name("first_release.yaml").read_text())
    assert {stage for job in jobs for stage in job.split()} <= set(releases.all_stages())
    assert all(
        set(names.split()) <= SECTIONS[own].model_fields.keys() for own, names in FIRST_SETTINGS.items()
    )


def stored_names():
    """For each back end, and each run of the papers' tables under both presets."""
    names, dataset = {}, {"name": "d", "format": "table", "annotations": "a.csv"}
    for preset in "light", "paper":
        typed = read_config_files([ROOT / "resources/configs/paper.yaml"]) | {"preset": preset}
        runs = {
            f"{section}.{name}": {section: {"backend": name}, "captioner": {"backend": captioner}}
            for section in BACKENDS.keys() - {"captioner"}
            for name in BACKENDS[section]
            for captioner in ["cat" if section in ("concepts", "backbone") else "textkg"]
            if (section, name) != ("speech", "none")
        }
        own = Study({"preset": preset, "dataset": dataset, "runs": runs}, ROOT / "resources", "")
        names[preset] = {name: own.runs[name].steps["model"].key for name in sorted(own.own)}
        if preset == "paper":
            names["tables"] = dict.fromkeys(sorted(Study(typed, ROOT / "resources", "").runs), "")
    return names


def test_results_have_the_names_that_the_first_release_gave_them():
    """A model's key is a digest of the keys of all steps before it."""
    now = stored_names()
    for group, names in json.loads(
        (ROOT / "tests/workflow/upgrade/first_release_names.json").read_text()
    ).items():
        assert {name: now[group].get(name) for name in names} == names


def test_a_new_setting_or_section_renames_nothing_until_it_is_used(project):
    sections = "|".join(model.__name__ for model in SECTIONS.values())
    for name in "config/schema.py", "models/textkg/spec.py", "models/cat/spec.py":
        replace(
            project, f"src/kgcap/{name}", rf"(?m)^class (?:{sections})\(.*\n", r"\g<0>    new: bool = False\n"
        )
    replace(
        project, "src/kgcap/config/schema.py", r"class Recipe.*\n", r"\g<0>    later: Masking = Masking()\n"
    )
    replace(project, "src/kgcap/models/textkg/spec.py", '"tokens": True', '\\g<0>, "later": True')
    assert planned(project) == {}
    assert planned(project, "beams") == {}  # its runs are named by digests too
    project.configure(regions={"new": True})
    assert planned(project, "regions") == {"extract_regions": 2, "find_spoken_objects": 2}
    project.configure(later={"seed": 1})
    assert planned(project, "train") == {"train_model": 2}


def test_moved_code_reruns_as_an_edit_and_not_as_a_release(project):
    project.kgcap("run", "frames")
    (project.folder / "src/kgcap/data/media/video.py").rename(project.folder / "src/kgcap/pictures.py")
    for path in project.folder.glob("src/kgcap/**/*.py"):
        path.write_text(path.read_text().replace("kgcap.data.media.video", "kgcap.pictures"))
    assert planned(project, "frames")["sample_frames"] == 2
    release(project)
    assert planned(project) == {}


def test_a_correction_is_told_first_and_the_old_results_can_be_kept(project):
    correction = "corrections: {hdr: {stages: [sample_frames], what: HDR video was washed out.}}"
    replace(project, TABLE, r"(?m)^corrections:", f"{correction}\nearlier:")
    project.append("src/kgcap/data/media/video.py", "TONE_MAPPING = True\n")
    release(project)
    before = project.stamps("results/data/d/frames/*/*.h5")

    said = project.kgcap("run", "frames", fails=True)
    assert "corrects the results of 2 finished jobs: HDR video was washed out." in said
    assert "`corrections: {hdr: redo}`" in said
    assert "Corrected: HDR video was washed out." in project.kgcap("run", "-n", "frames")
    project.configure(corrections={"hdr": "keep"})
    assert "They are kept uncorrected" in project.kgcap("run", "frames")
    assert project.stamps("results/data/d/frames/*/*.h5") == before

    project.configure(corrections={"hdr": "redo"})
    project.kgcap("run", "frames")
    assert not before.items() & project.stamps("results/data/d/frames/*/*.h5").items()
    project.configure()
    assert "corrects" not in project.kgcap("run", "frames")
    project.configure(corrections={"hrd": "keep"})
    assert "this release has no such correction" in project.kgcap("run", fails=True)
