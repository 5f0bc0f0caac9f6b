"""Running a module as `python -m` does, from a server that has imported the libraries, but not kgcap.

Most of a dry run's time would go on those imports.
"""

import gc
import multiprocessing
import os
import runpy
import sys
from functools import cache
from multiprocessing import forkserver
from pathlib import Path
from tempfile import NamedTemporaryFile
from unittest.mock import patch

import warm

SERVER = multiprocessing.get_context("forkserver")


@cache
def _start_server():
    """Python 3.11 gives the server no `sys.path`, and passes over a module that it does not find."""
    SERVER.set_forkserver_preload(["preloaded", __name__])
    with patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parent)):
        forkserver.ensure_running()


def run_module(arguments, folder, environment, server=0):
    """Returns the exit status and all output. Jobs are forks of that `server` of warm.py."""
    _start_server()
    python = warm.python(server)
    with NamedTemporaryFile("r") as output:
        given = [*map(str, arguments)], folder, environment, output.name, python
        process = SERVER.Process(target=_run, args=given)
        process.start()
        process.join()
        return process.exitcode, output.read()


def _run(arguments, folder, environment, output, python):
    assert "preloaded" in sys.modules and "kgcap" not in sys.modules
    file = os.open(output, os.O_WRONLY | os.O_APPEND)
    for stream in sys.stdout, sys.stderr:
        os.dup2(file, stream.fileno())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = environment["PYTHONPATH"].split(os.pathsep)
    gc.set_threshold(100_000)  # as the Snakefile does, but before its imports
    sys.argv, sys.executable = arguments, python
    runpy.run_module(arguments[0], run_name="__main__", alter_sys=True)
