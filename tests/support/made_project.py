"""A copy of the project in which the real workflow runs."""

import compileall
import json
import os
import re
import shutil
from collections import Counter
from functools import cache

import yaml
from forked import run_module
from made_data import ROOT


@cache
def _compile_source():
    """The copies keep the files' times, and so the bytecode stays good for them."""
    compileall.compile_dir(ROOT / "src", quiet=1)


class Project:
    def __init__(self, folder, config, package=None):
        """`package` is a folder that holds kgcap. By default it is the project's own copy."""
        self.folder, self.config, self.package = folder, config, package

    def install(self, meteor=False):
        """METEOR takes a dozen seconds for each run, so by default the project has a Java that fails."""
        if not meteor:
            self.hide_java()
        _compile_source()
        resources = (f"resources/{name}" for name in ("presets", "experiments", "detectron2"))
        for name in "src", "workflow", "profiles", "slurm", "envs", *resources:
            shutil.copytree(ROOT / name, self.folder / name)
        shutil.copy(ROOT / "Snakefile", self.folder)
        self.configure()
        return self

    def hide_java(self):
        (self.folder / "bin").mkdir()
        (self.folder / "bin/java").symlink_to(shutil.which("false"))

    def copy(self, folder):
        shutil.copytree(self.folder, folder, symlinks=True)
        return Project(folder, self.config, self.package)

    @property
    def environment(self):
        path = f"{self.folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
        return os.environ | {"PYTHONPATH": str(self.package or self.folder / "src"), "PATH": path}

    def snakemake(self, *arguments, fails=False):
        return self._call(["snakemake", "--cores", "2", *arguments], fails)

    def kgcap(self, *arguments, fails=False, server=0):
        return self._call(["kgcap", *arguments], fails, server)

    def _call(self, arguments, fails, server=0):
        status, output = run_module(arguments, self.folder, self.environment, server)
        assert (status != 0) == fails, output
        return output

    def planned(self, *targets):
        """How many jobs of each rule a run would start."""
        jobs = Counter(
            re.findall(r"^(?:local)?rule (\w+):$", self.snakemake("--dry-run", *targets), re.MULTILINE)
        )
        return {rule: count for rule, count in jobs.items() if rule not in ("all", *targets)}

    def configure(self, **changes):
        merged = self.config | {name: self.config.get(name, {}) | change for name, change in changes.items()}
        (self.folder / "config.yaml").write_text(yaml.dump(merged))

    def append(self, name, text):
        with (self.folder / name).open("a") as file:
            file.write(text)

    def read(self, pattern):
        (path,) = self.folder.glob(pattern)
        return json.loads(path.read_text())

    def stamps(self, pattern):
        return {path: path.stat().st_mtime_ns for path in self.folder.glob(pattern)}


def assert_same_results(project, reference):
    """Every file of results/data and results/runs, byte for byte."""
    ours, expected = result_files(project), result_files(reference)
    assert {"weights.safetensors", "scores.json", "001-of-001.h5"} <= {path.name for path in expected}
    assert ours.keys() == expected.keys()
    assert [path for path in ours if ours[path] != expected[path]] == []


def result_files(project):
    """Without the records, which hold the videos' times."""
    files = (path for part in ("data", "runs") for path in project.folder.glob(f"results/{part}/**/*"))
    return {
        path.relative_to(project.folder): path.read_bytes()
        for path in files
        if path.is_file() and path.suffix != ".record"
    }
