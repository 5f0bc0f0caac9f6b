"""A Python that has imported PyTorch and the other libraries already, but not kgcap.

A job on the tests' data works for a fraction of a second, after 2 to 7 seconds of imports. `python()` gives a
program to start in the place of Python, which has a server fork itself for the job.
"""

import atexit
import gc
import inspect
import marshal
import os
import random
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

from warm_python import read_early

LIBRARIES = [
    *("av", "h5py", "pyarrow.parquet", "pyarrow.dataset", "pydantic.main", "yaml", "jinja2", "networkx"),
    *("snakemake.iocontainers", "snakemake.logging", "matplotlib.figure", "scipy.stats", "textblob.en"),
    *("torch._dynamo", "timm", "transformers.models.detr.modeling_detr", "sentence_transformers"),
]
UNPATCHED = dict(os.environ)


def python(server=0):
    """The real one with KGCAP_COLD_JOBS=1, and where a fork is unsafe: on macOS, or with a GPU.

    Forks of one server order their sets alike, so a run that is to repeat another's bytes takes server 1.
    """
    import torch

    if os.environ.get("KGCAP_COLD_JOBS") or sys.platform != "linux" or torch.cuda.is_available():
        return sys.executable
    return _start(server)


@cache
def _start(server):
    folder = tempfile.TemporaryDirectory(prefix=f"warm{server}-")
    address, program = f"{folder.name}/socket", Path(folder.name, "python")
    environment = _environment()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(16)
        process = subprocess.Popen(
            [sys.executable, __file__, str(listener.fileno())],
            env=environment,
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
        )
    atexit.register(lambda: (process.kill(), process.communicate(), folder.cleanup()))
    program.write_text(
        f"#!{sys.executable} -S\nimport sys\nsys.path[0] = {str(Path(__file__).parent)!r}\n"
        f"import warm_python\nwarm_python.main({address!r}, {read_early(environment)!r})\n"
    )
    program.chmod(0o755)
    return str(program)


def _environment():
    """With one thread, since a fork would lose the others."""
    from kgcap.utils.telemetry import SWITCHES

    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
    return SWITCHES | UNPATCHED | threads | {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "PYTHONPATH": ""}


def prepare_forks(libraries):
    """Imports them, and keeps their many modules from slowing a fork."""
    gc.disable()
    for name in libraries:
        import_module(name)
    gc.freeze()
    gc.enable()
    # For each of its models, pydantic asks for the module of every frame, and inspect searches all modules.
    search = inspect.getmodule
    inspect.getmodule = lambda thing, _filename=None: (
        sys.modules.get(thing.f_globals.get("__name__"))
        if inspect.isframe(thing)
        else search(thing, _filename)
    )


def _serve(listener):
    """Returns a client's request, in the process that is to carry it out."""
    prepare_forks(LIBRARIES)
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()  # ends with pytest
    while True:
        client, _ = listener.accept()
        if not (attendant := os.fork()):
            listener.close()
            return _attend(client)
        client.close()
        threading.Thread(target=os.waitpid, args=(attendant, 0), daemon=True).start()


def _attend(client):
    """Forks again, so that this process can tell the client how the job ended."""
    size, streams, _, _ = socket.recv_fds(client, 4, 3)
    request = marshal.loads(client.recv(int.from_bytes(size), socket.MSG_WAITALL))
    job = os.fork()
    os.setpgid(job, job)
    for number, stream in enumerate(streams):
        if not job:
            os.dup2(stream, number)
        os.close(stream)
    if not job:
        client.close()
        return request

    def pass_signals():
        with suppress(OSError):
            while number := client.recv(1):
                os.kill(job, number[0])
        with suppress(ProcessLookupError):
            os.killpg(job, signal.SIGKILL)  # the client was killed

    threading.Thread(target=pass_signals, daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(job, 0)[1])
    with suppress(OSError):
        client.send(str(status).encode())
    os._exit(0)


def _run(arguments, folder, environment):
    """Redoes what a new Python would have done as it started."""
    assert "kgcap" not in sys.modules
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    sys.modules["torch"].set_num_threads(int(environment.get("OMP_NUM_THREADS", os.cpu_count())))
    sys.modules["torch"].default_generator.seed()
    sys.modules["numpy"].random.seed()
    random.seed()
    first = "" if arguments[0] in ("-c", "-m") else str(Path(arguments[0]).parent)
    sys.path[:1] = [first, *filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))]
    with suppress(ModuleNotFoundError):
        import_module("sitecustomize")

    if arguments[0] == "-c":
        sys.argv = ["-c", *arguments[2:]]
        exec(arguments[1], {"__name__": "__main__"})
    elif arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        runpy.run_path(arguments[0], run_name="__main__")


def _run_and_leave(request):
    """Without Python's own clean-up, which would copy all the server's memory in order to free it."""
    status = 0
    try:
        _run(*request)
    except SystemExit as ending:
        status = ending.code or 0
    except BaseException:
        status = traceback.format_exc()
    if not isinstance(status, int):
        print(status, file=sys.stderr)
        status = 1
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    _run_and_leave(_serve(socket.socket(fileno=int(sys.argv[1]))))
