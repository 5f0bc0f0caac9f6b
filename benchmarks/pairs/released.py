"""Calling `kgcap` as users do, in a new process: today's, or the first release's from git's history."""

import os
import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path

from kgcap.utils.home import HOME
from pairs.inputs import FOLDER
from pairs.timing import agreed

RELEASE, RELEASED = "f577258", FOLDER / "released"
COMMAND = [sys.executable, "-m", "kgcap"]


def release() -> Path:
    if not RELEASED.exists():
        archive = subprocess.run(["git", "-C", HOME, "archive", RELEASE], capture_output=True, check=True)
        with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
            files.extractall(RELEASED, filter="data")
    return RELEASED


def variables(released: bool) -> dict[str, str]:
    return os.environ | ({"PYTHONPATH": str(release() / "src")} if released else {})


def kgcap(*arguments: object, released: bool = False, status: int = 0, folder: Path | None = None) -> str:
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=variables(released), capture_output=True, text=True)
    agreed(done.returncode == status, f"kgcap exits with {status}: {done.stderr[-500:]}")
    return done.stdout
