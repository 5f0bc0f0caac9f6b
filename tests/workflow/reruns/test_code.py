import pytest
from made_data import ROOT

from kgcap.config.backends import BACKENDS
from kgcap.workflow.reruns import code

MODULES = {
    "first": '"""Words."""\nfrom kgcap import second\ndef f():\n    """More."""\n    import kgcap.third\n',
    "second": "from kgcap.first import f\nX = 1\n",
    "third": "X = 1\n",
    "backend": "X = 1\n",
    "unrelated": "X = 1\n",
}


@pytest.mark.parametrize(
    ("module", "old", "new", "counts"),
    [
        ("second", "1", "2", True),
        ("third", "1", "2", True),
        ("backend", "1", "2", True),
        ("unrelated", "1", "2", False),
        ("second", "X = 1", "# why\n\nX = (\n 1\n)", False),
        ("first", "Words", "Others", False),
        ("first", "More", "Less", False),
    ],
)
def test_only_reachable_code_counts(tmp_path, monkeypatch, module, old, new, counts):
    digests = []
    for folder in tmp_path / "before", tmp_path / "after":
        (folder / "kgcap").mkdir(parents=True)
        for name, text in MODULES.items():
            edited = (folder.name, name) == ("after", module)
            (folder / f"kgcap/{name}.py").write_text(text.replace(old, new) if edited else text)
        (folder / "script.py").write_text("from kgcap.first import f\nf()\n")
        monkeypatch.setattr(code, "SOURCE", folder)
        digests.append([code.code_digests(folder / name, name) for name in ("script.py", "kgcap/backend.py")])
    assert (digests[0] != digests[1]) == counts


def test_no_stage_code_escapes_the_digests():
    """A module that no script or back end reaches would be one whose change reruns nothing."""
    imported = [name for script in ROOT.glob("workflow/scripts/*.py") for name in code._parse(script)[1]]
    reached = code.reachable(
        [*imported, *(backend.module for names in BACKENDS.values() for backend in names.values())]
    )
    modules = {
        ".".join(path.relative_to(code.SOURCE).with_suffix("").parts)
        for path in code.SOURCE.glob("kgcap/**/*.py")
    }
    outside_jobs = (
        "kgcap.workflow",
        "kgcap.inference",
        "kgcap.cli",
        "kgcap.utils.home",
        "kgcap.renamed",
        *(f"kgcap.config.{name}" for name in ("loader", "merging", "messages", "files", "experiment_files")),
        "kgcap.knowledge.export",
        "kgcap.store.earlier",
        "kgcap.evaluation.report.outside",
        "kgcap.extract.speech.narration",
        *(f"kgcap.evaluation.systems.{name}" for name in ("comparing", "result")),
    )
    missed = {
        name for name in modules - set(reached) if "__" not in name and not name.startswith(outside_jobs)
    }
    assert missed == code.IGNORED - {"kgcap.workflow.jobs"}


def test_the_cache_of_parsed_code_goes_by_content_and_survives_damage(tmp_path, monkeypatch):
    def in_new_process():
        code._parse_once.cache_clear()
        code._known.cache_clear()
        return code._parse(script)

    monkeypatch.setattr(code, "CACHE", tmp_path / "cache.txt")
    (script := tmp_path / "script.py").write_text("import one")
    first, noted = in_new_process(), code.CACHE.read_text()
    assert (in_new_process(), code.CACHE.read_text()) == (first, noted)
    code.CACHE.write_text(noted[:-4])
    assert in_new_process() == first
    script.write_text("import two")
    second = in_new_process()
    assert second[0] != first[0] and second[1] == ("two",)
