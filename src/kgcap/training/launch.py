"""Starting the other processes of a training: one for each GPU, on this node and on the job's others.

The job's own process is the first. It starts the rest of its node, and through `srun` the first of each other
node, which does the same there. They meet at its store, which also holds their task.
"""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import torch
import torch.distributed as dist

from kgcap.errors import KgcapError

WORKER, TASK, ARRIVED = "kgcap.training.worker", "task", "arrived"
SECONDS_TO_LEAVE = 10


class Shape(NamedTuple):
    nodes: int = 1
    processes: int = 1  # on each

    @property
    def size(self) -> int:
        return self.nodes * self.processes


ALONE = Shape()


@contextmanager
def leading(shape: Shape, task: str) -> Iterator[None]:
    """Inside, this process is the first of several. The others run `kgcap.training.worker` on the task."""
    if shape == ALONE:
        yield
        return
    if shape.nodes > 1 and "SLURM_JOB_ID" not in os.environ:
        raise KgcapError("Training on several nodes needs a Slurm job. Set `training_nodes` to 1.")
    host = socket.gethostname() if shape.nodes > 1 else "127.0.0.1"
    if shape.nodes == 1:
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    listener = socket.create_server(("" if shape.nodes > 1 else host, 0))
    port = listener.getsockname()[1]
    store = dist.TCPStore(
        host, port, is_master=True, wait_for_workers=False, master_listen_fd=listener.detach()
    )
    store.set(TASK, task)
    with joining(store, shape, torch.get_num_threads(), 0):
        yield


@contextmanager
def joining(store: dist.TCPStore, shape: Shape, threads: int, rank: int) -> Iterator[None]:
    """`threads` are those of a whole node."""
    if torch.cuda.is_available():
        if torch.cuda.device_count() < shape.processes:
            raise KgcapError(
                f"Training wants {shape.processes} GPUs, and {socket.gethostname()} shows "
                f"{torch.cuda.device_count()}. Lower `training_gpus`."
            )
        torch.cuda.set_device(rank % shape.processes)
    before = torch.get_num_threads()
    torch.set_num_threads(max(1, threads // shape.processes))
    workers = [
        subprocess.Popen(command, stdin=subprocess.DEVNULL)
        for command in _commands(store, shape, threads, rank)
    ]
    try:
        store.add(ARRIVED, 1)
        while store.add(ARRIVED, 0) < shape.size:  # torch would wait half an hour for one that has failed
            _check(workers)
            time.sleep(0.1)
        backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
        dist.init_process_group(backend, store=store, rank=rank, world_size=shape.size)
        yield
        dist.all_reduce(torch.zeros(1))  # none leaves while another reads from it
        _wait(workers, SECONDS_TO_LEAVE)
    except RuntimeError:  # how torch tells of a lost process
        _wait(workers, 1)
        _check(workers)
        raise
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
        if dist.is_initialized():
            dist.destroy_process_group()
        torch.set_num_threads(before)


def _commands(store: dist.TCPStore, shape: Shape, threads: int, rank: int) -> Iterator[list[str]]:
    worker = [sys.executable, "-m", WORKER, *map(str, (store.host, store.port, *shape, threads))]
    if rank % shape.processes == 0:
        yield from ([*worker, str(other)] for other in range(rank + 1, rank + shape.processes))
    if rank == 0 and (others := shape.nodes - 1):
        places = [f"--nodes={others}", f"--ntasks={others}", f"--exclude={os.environ['SLURMD_NODENAME']}"]
        yield ["srun", *places, f"--cpus-per-task={threads}", "--kill-on-bad-exit", *worker]


def _wait(workers: list[subprocess.Popen[bytes]], seconds: float) -> None:
    for worker in workers:
        with suppress(subprocess.TimeoutExpired):
            worker.wait(seconds)


def _check(workers: list[subprocess.Popen[bytes]]) -> None:
    if status := next(filter(None, (worker.poll() for worker in workers)), None):
        raise KgcapError(
            f"Another process of this training ended with status {status}. Its cause is above, or in Slurm's "
            "log of the job; a status of -9 or 137 usually means too little memory."
        )
