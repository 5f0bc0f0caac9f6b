"""Stands in for `python SCRIPT`, `python -c` and `python -m`: the server of warm.py runs them in its place.

It passes on its streams and signals, and ends as the program did. What a fork of the server could not do
faithfully goes to the real Python.
"""

import _signal as signal  # `signal` and `socket` would treble the time to start
import _socket as socket
import marshal
import os
import sys

# Python or a library reads these as it loads, so a fork would not see a change.
READ_EARLY = ("HF_", "XDG_", "HOME", "TRANSFORMERS_", "TORCH_", "CUDA_", "NLTK_", "MPL", "LC_", "LANG")
QUIETER = ("HF_HUB_DISABLE_PROGRESS_BARS", "HF_HUB_VERBOSITY")  # kgcap sets these itself


def read_early(environment):
    return {name: environment[name] for name in environment.keys() - QUIETER if name.startswith(READ_EARLY)}


def main(address, served):
    """`served` is the server's share of READ_EARLY."""
    arguments = sys.argv[1:]
    plain = arguments[0] in ("-c", "-m") or arguments[0].endswith(".py")
    if not plain or arguments[:2] == ["-m", "snakemake"] or read_early(os.environ) != served:
        os.execv(sys.executable, [sys.executable, *arguments])

    server = socket.socket(socket.AF_UNIX)
    server.connect(address)
    request = marshal.dumps((arguments, os.getcwd(), dict(os.environ)))  # noqa: PTH109
    streams = b"".join(stream.to_bytes(4, sys.byteorder) for stream in range(3))
    server.sendmsg([len(request).to_bytes(4)], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, streams)])
    server.sendall(request)
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGUSR1:
        signal.signal(number, lambda number, _: server.send(bytes([number])))
    status = int(server.recv(8))
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)
