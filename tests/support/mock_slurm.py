"""Slurm's commands without a daemon. `sbatch` records its arguments, and runs the job in the background.

As a script, its first argument is the command's name. Jobs are files in the folder that MOCK_SLURM names.
"""

import argparse
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

PARTITIONS = "cpu* 4:00:00 32 128000\nall infinite 4 8000\ngpu 2-00:00:00 64 512000\ngpu 2-00:00:00 16 64000"
ANSWERS = {
    "sinfo": PARTITIONS,
    "scontrol": "MinJobAge = 300 sec\nMaxArraySize = 1001",
    "sacctmgr": "lab\n2024-10",
    "sacct": "",
}


class MockSlurm:
    def __init__(self, project, runs_jobs=True):
        """It joins the project's PATH."""
        self.folder = project.folder / "mock"
        self.folder.mkdir()
        for name in [*ANSWERS, "sbatch", "scancel", "squeue", "srun"]:
            command = shlex.join([sys.executable, "-S", __file__, name])
            path = project.folder / "bin" / name
            path.write_text(f'#!/bin/sh\nMOCK_SLURM={shlex.quote(str(self.folder))} exec {command} "$@"\n')
            path.chmod(0o755)
        if not runs_jobs:
            (self.folder / "refuse").touch()

    def jobs(self):
        """Each with its `id`, `rule` and options."""
        paths = sorted(self.folder.glob("*.json"), key=lambda path: int(path.stem))
        return [json.loads(path.read_text()) for path in paths]

    def warn(self, job):
        """Before a time limit, `--signal` goes to the job's steps, and not to its batch script."""
        number = signal.Signals[f"SIG{job['signal'].partition('@')[0]}"]
        os.killpg(int((self.folder / f"{job['id']}.step").read_text()), number)

    def end_all(self):
        for path in [*self.folder.glob("*.pid"), *self.folder.glob("*.step")]:
            if not path.with_suffix(".state").exists():
                with suppress(ProcessLookupError):
                    os.killpg(int(path.read_text()), signal.SIGKILL)


def sbatch(folder, arguments):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in "--parsable", "--requeue":
        parser.add_argument(flag, action="store_true")
    for name in "job-name", "output", "export", "comment", "gres", "signal", "wrap":
        parser.add_argument(f"--{name}")
    for name in "mem", "nodes", "ntasks", "cpus-per-task", "gpus":
        parser.add_argument(f"--{name}", type=int)
    for flag, name in {"-A": "account", "-p": "partition", "-t": "minutes", "-D": "folder"}.items():
        parser.add_argument(flag, dest=name, type=int if flag == "-t" else str)
    job = vars(parser.parse_args(arguments)) | {"id": os.getpid()}
    job["rule"] = job["comment"].removeprefix("rule_").partition("_wildcards")[0]
    (folder / f"{job['id']}.part").write_text(json.dumps(job))
    (folder / f"{job['id']}.part").rename(folder / f"{job['id']}.json")
    if (folder / "refuse").exists():
        sys.exit("sbatch: error: refused")
    with Path(job["output"].replace("%j", str(job["id"]))).open("w") as log:
        command = [sys.executable, "-S", __file__, "batch", str(job["id"])]
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
    print(job["id"])


def batch(folder, arguments):
    """It ends once all of the job's processes have let go of their output."""
    job = json.loads((folder / f"{arguments[0]}.json").read_text())
    given = {"SLURM_JOB_ID": job["id"], "SLURM_CPUS_PER_TASK": job["cpus_per_task"], "SLURMD_NODENAME": "n0"}
    environment = os.environ | {name: str(value) for name, value in given.items()}
    with subprocess.Popen(
        ["sh", "-c", job["wrap"]],
        cwd=job["folder"],
        env=environment | {"GLOO_SOCKET_IFNAME": "lo", "SLURM_CONF": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        (folder / f"{job['id']}.pid").write_text(str(process.pid))
        sys.stdout.buffer.writelines(process.stdout)
    sys.stdout.flush()
    (folder / f"{job['id']}.state").write_text("FAILED" if process.returncode else "COMPLETED")


def squeue(folder, arguments):
    """It waits for news, since the plugin sleeps ten seconds longer after each answer without any."""
    running = [path.with_suffix(".state") for path in folder.glob("*.json")]
    running = [path for path in running if not path.exists() and not (folder / "refuse").exists()]
    began = time.monotonic()
    while running and not any(map(Path.exists, running)) and time.monotonic() < began + 50:
        time.sleep(0.1)
    for path in folder.glob("*.json"):
        state = path.with_suffix(".state")
        print(f"{path.stem}|{(state.exists() and state.read_text()) or 'RUNNING'}")


def scancel(folder, arguments):
    with (folder / "cancelled").open("a") as file:
        print(*arguments, file=file)


def srun(folder, arguments):
    """Of one task."""
    start = next(at for at, word in enumerate(arguments) if not word.startswith("-"))
    options = dict(word.partition("=")[::2] for word in arguments[:start])
    job = json.loads((folder / f"{os.environ['SLURM_JOB_ID']}.json").read_text())
    assert os.environ["SLURM_CONF"] == str(folder)
    assert int(options["--cpus-per-task"]) == job["cpus_per_task"]
    assert options["--nodes"] == options.get("--ntasks", "1") == "1"
    given = {"SLURM_PROCID": "0", "SLURM_CPUS_PER_TASK": options["--cpus-per-task"]}
    os.setpgid(0, 0)
    (folder / f"{job['id']}.step").write_text(str(os.getpid()))
    os.execvpe(arguments[start], arguments[start:], os.environ | given)


if __name__ == "__main__":
    name, *words = sys.argv[1:]
    if name in ANSWERS:
        print(ANSWERS[name])
    else:
        globals()[name](Path(os.environ["MOCK_SLURM"]), words)
