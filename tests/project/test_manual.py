"""The manual against the code: its generated page, its examples and its links."""

import re
import shlex

import pytest
import yaml
from made_data import ROOT

from kgcap import cli
from kgcap.config.backends import BACKENDS
from kgcap.config.captioners import NEW_STAGES, SPECS
from kgcap.workflow import reference
from kgcap.workflow.planning.study import Study

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
ADDED_SECTIONS = {*SPECS, *NEW_STAGES} - {"textkg", "cat"}


def blocks(language):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, (kind, text) in enumerate(FENCE.findall(page.read_text("utf-8")))
        if kind == language and page.name != "extending.md"  # whose examples test_new_captioner.py runs
    ]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", FENCE.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_page_of_settings_is_up_to_date():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "Run `make reference`."


def test_every_setting_has_a_description():
    own = [fields for name, fields in reference.BY_SECTION.items() if name not in ADDED_SECTIONS]
    groups = [reference.GENERAL, reference.EXPERIMENT, *own]
    assert [key for fields in groups for key, field in fields.items() if not field.description] == []


@pytest.mark.parametrize(
    ("key", "default"),
    [
        ("frames.fps", "2; best: 1"),
        ("frames.short_side", "320; best: 224; paper: 600"),
        ("training.epochs", "50; best: 4; cat: 15; gist: 6; t5: 1; best cat: 4"),
        ("training.batch_size", "6; best: 16; gist: 16; t5: 8; paper cat: 48"),
        ("decoding.split", "`test`; youcook2/activitynet: `val`"),
        ("motion.backend", "`none`; paper: `resnext3d`; paper youcook2/activitynet: `mart`"),
    ],
)
def test_a_default_is_shown_with_the_choices_that_change_it(key, default):
    assert f"| `{key}` | {default} |" in reference.page()


def test_the_manual_says_whether_each_pretrained_back_end_has_been_run():
    said = (ROOT / "docs/models.md").read_text("utf-8").partition("## Back ends")[2]
    pretrained = {
        name
        for section in BACKENDS.keys() - ADDED_SECTIONS
        for name, backend in BACKENDS[section].items()
        if backend.model or "weights" in backend.files
    }
    assert pretrained - set(re.findall(r"`([\w-]+)`", said)) == set()


@pytest.mark.parametrize("text", blocks("yaml"))
def test_example_configurations_are_valid(text):
    typed = {"dataset": {"name": "d", "format": "table", "annotations": "c.csv"}} | yaml.safe_load(text)
    study = Study(typed, ROOT / "resources", "the manual")
    assert study.runs.keys() >= typed.get("runs", {}).keys()
    for name in typed.get("experiments", {}):
        assert study.rows(name)


@pytest.mark.parametrize(
    "command",
    sorted(
        {
            command
            for block in blocks("sh")
            for command in re.findall(r"^kgcap (?!run)(.+)$", block.values[0], re.MULTILINE)
        }
    ),
    ids=lambda command: command.split()[0],
)
def test_example_commands_are_understood(command, monkeypatch):
    """`kgcap run` is left out: it hands its arguments to Snakemake."""
    words = shlex.split(command, comments=True)
    monkeypatch.setattr(getattr(cli, words[0]), "run", lambda arguments: 7)
    assert cli.main(words) == 7


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    text = FENCE.sub("", page.read_text("utf-8"))
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", text):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    paths = re.findall(r"`((?:benchmarks|tests|src|slurm|resources/configs)/[\w./-]*)`", text)
    broken += [path for path in paths if not (ROOT / path).exists() and "/toy/" not in path]
    assert broken == []


def test_pages_that_the_code_names_exist():
    folders = "src", "workflow", "resources", "slurm", "benchmarks", "tests"
    files = [ROOT / "Makefile", ROOT / "config.yaml"]
    files += [file for folder in folders for file in (ROOT / folder).rglob("*")]
    named = {
        (file.name, page)
        for file in files
        if file.is_file() and file.suffix in ("", ".py", ".smk", ".yaml", ".in")
        for page in re.findall(r"\bdocs/[\w-]+\.md", file.read_text("utf-8", errors="replace"))
    }
    assert named
    assert {(file, page) for file, page in named if not (ROOT / page).exists()} == set()
