"""Failures that would otherwise end in a traceback, or in Snakemake's own words."""

import errno
import json
import logging
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import yaml

from kgcap.cli import main, show
from kgcap.cli.run import Plainly
from kgcap.config.files import read_config_files
from kgcap.errors import TOLD, WORKFLOW_PROCESS, KgcapError, explain_system_error
from kgcap.inference.folder import Folder, fitting
from kgcap.store.model import read_model, write_model


def configuration(tmp_path, text):
    (tmp_path / "c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_config_files([tmp_path / "c.yaml"])


def nested(first, template):
    return f"a0: &a0 {first}\n" + "".join(
        f"a{n}: &a{n} " + template % ",".join([f"*a{n - 1}"] * 10) + "\n" for n in range(1, 10)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (nested("[x]", "[%s]"), "aliases"),
        (nested("[]", "[{k: [%s]}]"), "aliases"),
        (nested("{k: x}", "{<<: [%s]}"), "aliases"),
        (f"a: &a {'x' * 10_000}\nb: [{'*a,' * 100}]", "aliases"),
        ("a: &a [*a]", "inside itself"),
        ("runs:\n  2026-13-45: {}", "line 2: YAML takes 2026-13-45 for a date.*quotes"),
        ("dataset: {name: [0x_]}", "0x_ for a number"),
        ("runs: {1.1: {}, 1.10: {}}", "1.1 and 1.10.*Use quotes"),
        ("a: [{b: 1, b: 2}]", "b: given twice"),
        ("a: 1".encode("utf-16"), "not UTF-8"),
    ],
    ids=range(10),
)
def test_a_bad_configuration_is_refused_at_once(tmp_path, text, message):
    began = time.process_time()
    with pytest.raises(KgcapError, match=f"c.yaml.*{message}"):
        configuration(tmp_path, text)
    assert time.process_time() - began < 1


def test_usual_aliases_and_quoted_dates_are_read_as_by_yaml(tmp_path):
    text = "a: &a {x: 1, y: [2]}\n'2026-13-45': {<<: *a, x: 3}\n2026-01-15: *a\n=: 1"
    assert configuration(tmp_path, text) == yaml.safe_load(text)


def while_loading():
    with fitting("model"):
        torch.empty(1 << 60, dtype=torch.uint8)


def on_a_gpu():
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")


@pytest.mark.parametrize(
    "fail", [lambda: np.empty(1 << 60, "u1"), lambda: bytes(1 << 60), while_loading, on_a_gpu]
)
def test_a_command_that_runs_out_of_memory(monkeypatch, capsys, fail):
    monkeypatch.setattr(show, "run", lambda arguments: fail())
    assert main(["show", "run"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "out of memory" in line.lower() and "training.passes_at_once" in line
    assert ("GPU" in line) == (fail is on_a_gpu)


def test_a_job_that_runs_out_of_memory_before_it_begins():
    command, environment = "import kgcap; bytes(1 << 60)", os.environ | {WORKFLOW_PROCESS: "1"}
    done = subprocess.run([sys.executable, "-c", command], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr[:21]) == (TOLD, "error: Out of memory.")


def said_of(error):
    from snakemake.exceptions import format_exception_to_string

    return logging.makeLogRecord({"levelno": logging.ERROR, "msg": format_exception_to_string(error, {})})


@pytest.mark.parametrize("status", [-9, 137])
def test_a_killed_job_is_explained(capsys, status):
    assert not Plainly().filter(said_of(subprocess.CalledProcessError(status, "python")))
    assert "killed, as happens when memory runs out" in capsys.readouterr().err


def test_a_read_only_result_is_explained():
    from snakemake.exceptions import ProtectedOutputException

    rule = SimpleNamespace(name="make_clips", lineno=1, snakefile="clips.smk")
    job = SimpleNamespace(rule=rule, output=["results/a b"], wildcards={}, input=[])
    record = said_of(ProtectedOutputException(job, job.output))
    assert Plainly().filter(record)
    assert record.getMessage().startswith("error: results/a b must be made again, and it is read-only. Allow")


def test_a_folder_that_cannot_be_made_is_named():
    from snakemake.exceptions import WorkflowError

    refusal = PermissionError(errno.EACCES, os.strerror(errno.EACCES), "results/a b")
    message = explain_system_error(WorkflowError("Failed to create output directory.", refusal))
    assert message.startswith("Cannot use results/a b: Permission denied. Mend the permissions")


@pytest.mark.parametrize("place", ["clip_seconds", "clip_seconds.usual", "kgcap.format_version"])
def test_a_key_missing_from_a_models_description_is_named(tmp_path, place):
    write_model(tmp_path, {}, {"a": torch.ones(1)}, {"clip_seconds": {"usual": 4}})
    content = json.loads((tmp_path / "model.json").read_text())
    outer, _, key = place.rpartition(".")
    del content.get(outer, content)[key]
    (tmp_path / "model.json").write_text(json.dumps(content))
    with pytest.raises(KgcapError, match=f"model.json lacks `{place}`. Copy it again"):
        read_model(tmp_path)[1]["clip_seconds"]["usual"]


def test_a_graph_that_a_description_has_lost_is_not_left_out(tmp_path):
    stages = {"stages": {"general_graph": {}}}
    write_model(tmp_path, stages, {"a": torch.ones(1)}, {"recipe": {}, "files": {}})
    with pytest.raises(KgcapError, match=r"model\.json lacks `files\.general_graph`"):
        Folder(tmp_path)
