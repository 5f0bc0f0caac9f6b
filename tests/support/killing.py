"""Killing the workflow in the middle of its jobs."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
from forked import run_module

# Every job's Python runs this as it starts. `strikes/RULE` says how to strike at that rule's first rename.
SITECUSTOMIZE = """import os, pathlib, signal, sys, time
def striking(rename):
    def renamed(source, target, **options):
        job = getattr(sys.modules["__main__"], "snakemake", None)
        if not job or not str(target).startswith("results") or not os.path.exists(f"strikes/{job.rule}"):
            return rename(source, target, **options)
        if job.rule == "train_model" and not str(target).endswith(".pt"):
            return rename(source, target, **options)
        order = pathlib.Path("strikes", job.rule)
        when, whom = order.read_text().split()
        order.unlink()
        pathlib.Path("struck").write_text(str(os.getpid()))
        if when == "after":
            rename(source, target, **options)
        os.kill(int(os.environ["KGCAP_WORKFLOW_PROCESS"]), signal.SIGKILL)
        if whom == "all":
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(60)
        pathlib.Path("outlived").touch()
        os._exit(1)
    return renamed
os.replace, os.rename = striking(os.replace), striking(os.rename)
"""


def job_seconds(project):
    """How long each rule's work took in a finished project, at the least."""
    seconds = {}
    for path in sorted(project.folder.glob("results/logs/**/*.json")):
        usage = project.read(str(path.relative_to(project.folder)))
        seconds[usage["rule"]] = min(usage["seconds"], seconds.get(usage["rule"], usage["seconds"]))
    return seconds


def logs(project):
    return {path: path.stat().st_mtime_ns for path in project.folder.glob("results/logs/**/*.log")}


def run_with_kills(project, delays, arguments):
    """Kill the first job of each rule in `delays`, so many seconds after it opens its log or saves a state.

    Snakemake alone and all its processes are killed in turn. Returns the jobs that finished, in order.
    """
    finished, waiting = [], dict(delays)
    while True:
        command = [sys.executable, "-m", "snakemake", "--cores", "1", *arguments]
        with subprocess.Popen(
            command,
            cwd=project.folder,
            env=project.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as workflow:
            try:
                output, killed = _follow(project, workflow, waiting)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(workflow.pid, signal.SIGKILL)
        finished += _finished_jobs(output)
        if not killed:
            assert workflow.returncode == 0, output
            assert not waiting
            return finished
        project.kgcap("run", "--unlock")


def run_with_strikes(project, strikes):
    """As `run_with_kills`, but at the moment when each rule's first job puts its first file in place.

    In training, that is its first saved state. `strikes` gives a rule "before" or "after" that rename,
    and then "all" or "snakemake" for whom to kill.
    """
    orders, struck, finished = project.folder / "strikes", project.folder / "struck", []
    orders.mkdir()
    for rule, how in strikes.items():
        (orders / rule).write_text(how)
    project.append("bin/sitecustomize.py", SITECUSTOMIZE)
    environment = project.environment
    environment["PYTHONPATH"] += f"{os.pathsep}{project.folder / 'bin'}"
    while True:
        status, output = run_module(["snakemake", "--cores", "1"], project.folder, environment, server=1)
        finished += _finished_jobs(output)
        if not struck.exists():
            assert status == 0, output
            assert not list(orders.iterdir())
            return finished
        assert status == -signal.SIGKILL, output
        with suppress(psutil.NoSuchProcess):
            psutil.Process(int(struck.read_text())).wait()
        assert not (project.folder / "outlived").exists()
        struck.unlink()
        if any(orders.iterdir()):
            shutil.rmtree(project.folder / ".snakemake/locks")  # quicker
        else:
            project.kgcap("run", "--unlock")


def _finished_jobs(output):
    jobs = dict(map(reversed, re.findall(r"^ +log: (.*)\n +jobid: (\d+)$", output, re.MULTILINE)))
    return [jobs[id] for id in re.findall(r"^Finished jobid: (\d+)", output, re.MULTILINE) if id in jobs]


def _follow(project, workflow, waiting):
    lines = []
    for line in workflow.stdout:
        lines.append(line)
        if (rule := re.fullmatch(r"localrule (\w+):\n", line)) and rule[1] in waiting:
            before = logs(project)
            while logs(project).items() <= before.items():
                time.sleep(0.01)
            while rule[1] == "train_model" and not any(project.folder.glob("results/resume/*/*.pt")):
                time.sleep(0.01)
            time.sleep(waiting.pop(rule[1]))
            (os.kill if len(waiting) % 2 else os.killpg)(workflow.pid, signal.SIGKILL)
            workflow.wait()
            # This ends once the job, which holds the pipe too, has ended.
            return "".join(lines) + workflow.stdout.read(), True
    workflow.wait()
    return "".join(lines), False
