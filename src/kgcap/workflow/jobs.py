"""What every workflow script does around its one library call."""

import logging
import os
import resource
import shutil
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from kgcap.errors import TOLD, WORKFLOW_PROCESS, KgcapError, explain_system_error
from kgcap.extract.weights import revisions
from kgcap.store.files import write_json
from kgcap.store.parts import Resume
from kgcap.store.records import read_record, revisions_of
from kgcap.utils.digests import digest, file_digest
from kgcap.utils.memory import explain_memory
from kgcap.utils.progress import ONE_DISPLAY, WIPE
from kgcap.utils.stopping import defer_stop, stop_if_asked
from kgcap.workflow.cluster.local_gpus import take_gpu
from kgcap.workflow.reruns.unchanged import Unchanged

PLANNED_CODE = "KGCAP_PLANNED_CODE"  # a variable: the digests that the submitting Snakemake records

log = logging.getLogger(__name__)


def paths(files: Iterable[str]) -> list[Path]:
    return [Path(file) for file in files]


@contextmanager
def running(job: Any) -> Iterator[None]:
    """Log to the terminal and to the job's log file, and end an expected failure without a traceback."""
    label = " ".join([job.rule, *job.wildcards]).replace("%", "%%")
    layout = logging.Formatter(f"%(asctime)s {label}: %(message)s", "%H:%M:%S")
    package = logging.getLogger("kgcap")
    package.setLevel(logging.INFO)
    package.propagate = False
    logging.raiseExceptions = False  # a full disk is told once, not with each line of the log

    def log_to(handler: logging.Handler) -> None:
        handler.setFormatter(layout)
        package.addHandler(handler)

    log_to(terminal := logging.StreamHandler())
    if os.environ.get(ONE_DISPLAY) and sys.stderr.isatty():
        terminal.setFormatter(logging.Formatter(f"{WIPE}{label}: %(message)s"))
        terminal.setLevel(logging.WARNING)
    if job.resources.get("models") and job.resources.get("processes", 1) == 1 and not _has_own_gpu(job):
        take_gpu()
    if workflow := os.environ.get(WORKFLOW_PROCESS):
        threading.Thread(target=_end_with, args=[int(workflow)], daemon=True).start()
    # Snakemake limits OpenMP and BLAS, which torch and Arrow follow. Tokenizers have their own pool.
    os.environ["RAYON_NUM_THREADS"] = str(job.threads)
    began = time.monotonic()
    try:
        log_to(logging.FileHandler(job.log[0], encoding="utf-8", errors="backslashreplace"))
        _check_code(job)
        _check_gpu(job)
        revisions.use(_revisions(job))
        yield
        _record_usage(job, seconds := time.monotonic() - began)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        own = error if isinstance(error, KgcapError) else None
        if message := explain_memory(error) or own or explain_system_error(error):
            log.error("error: %s", message)
            sys.exit(TOLD)
        log.exception("unexpected failure")
        sys.exit(1)
    log.info("done in %.0f s", seconds)


@contextmanager
def resumable(job: Any) -> Iterator[Path]:
    """As `running`, with a folder for unfinished work. It holds only that of the same code and inputs."""
    with running(job):
        tracked = [job.params.get(name) for name in ("code", "content", "clips")]
        read = [
            file_digest(path) for path in paths(job.input) if path not in paths(job.input.get("fetched", []))
        ]
        folder = Path("results/resume", Path(job.output[0]).relative_to("results").with_suffix(""))
        own = folder / digest([tracked, read])
        for other in set(folder.glob("*")) - {own}:
            shutil.rmtree(other)
        defer_stop()
        yield own
        stop_if_asked()
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def extracting(job: Any) -> Iterator[Resume]:
    """As `resumable`, for a shard that is made video by video. It takes over those that have not changed."""
    with resumable(job) as folder:
        unchanged = Unchanged(job, _revisions(job))
        yield Resume(folder, unchanged.shard, unchanged.videos())
        unchanged.note()


def _revisions(job: Any) -> dict[str, str]:
    behind = revisions_of(map(read_record, paths(job.input)))
    return behind | revisions.of_receipts(paths(job.input.get("fetched", [])))


def _check_code(job: Any) -> None:
    """A cluster job reads the code anew, and its result would be recorded as that of the old."""
    planned, code = os.environ.get(PLANNED_CODE), job.params.get("code")
    if planned and code and code not in planned.split():
        raise KgcapError("This job's code changed after the run began. Let the run end, and start it again.")


def _has_own_gpu(job: Any) -> bool:
    return bool(job.resources.get("gpu") or "gpu" in job.resources.get("gres", ""))


def _check_gpu(job: Any) -> None:
    """The job would otherwise run into its time limit on a CPU."""
    if _has_own_gpu(job):
        import torch

        if not torch.cuda.is_available():
            raise KgcapError(
                f"The job asked for a GPU, and PyTorch {torch.__version__} finds none on this node. "
                "Install a build that fits the node's driver, or correct `gpu_partition` in the profile."
            )


def _end_with(workflow: int) -> None:
    """A job that outlived a killed Snakemake would write the same files as the next run's."""
    while True:
        try:
            os.kill(workflow, 0)
        except OSError:
            os._exit(1)
        time.sleep(0.2)


def _record_usage(job: Any, seconds: float) -> None:
    """Beside the log, and last of all: it is also the proof that the job came to its end.

    Snakemake's own benchmarks poll the memory, and so miss its peak.
    """
    own, children = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    unit = 1 if sys.platform == "darwin" else 1024
    usage = {
        "rule": job.rule,
        "seconds": seconds,
        "cpu_seconds": sum(part.ru_utime + part.ru_stime for part in (own, children)),
        "peak_bytes": max(_own_peak() or unit * own.ru_maxrss, unit * children.ru_maxrss),
    }
    write_json(Path(job.log[0]).with_suffix(".json"), "usage", {"threads": job.threads}, usage)


def _own_peak() -> int | None:
    """In bytes. On Linux, `getrusage` starts a process at the peak of the one that started it."""
    with suppress(OSError, IndexError):  # macOS and some sandboxes lack it
        return 1024 * int(Path("/proc/self/status").read_bytes().partition(b"VmHWM:")[2].split()[0])
    return None
