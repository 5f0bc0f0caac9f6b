"""The `kgcap` command."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version

from kgcap.cli import caption, check, compare, convert, dataset, graphml, init, run, score, show
from kgcap.errors import KgcapError, explain_system_error
from kgcap.utils.memory import explain_memory
from kgcap.utils.startup import collect_less


def main(argv: Sequence[str] | None = None) -> int:
    collect_less()
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="kgcap", description="Knowledge-augmented video captioning.")
    parser.add_argument("--version", action="version", version=f"kgcap {version('kgcap')}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in init, run, caption, check, dataset, score, compare, show, graphml, convert:
        command.register(subparsers)
    if words[:1] == ["run"] and words[1:] not in (["-h"], ["--help"]):
        arguments = argparse.Namespace(run=run.run, passed=words[1:])  # argparse would take `--` away
    else:
        arguments = parser.parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may not be text
    try:
        status = arguments.run(arguments) or 0
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:  # as after `| head`
        _drop_output()
        return 128 + signal.SIGPIPE
    except KgcapError as error:
        print(f"error: {explain_memory(error) or error}", file=sys.stderr)
    except OSError as error:
        print(f"error: {explain_memory(error) or explain_system_error(error) or error}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
    except Exception as error:
        if not (message := explain_memory(error)):
            raise
        print(f"error: {message}", file=sys.stderr)
    return 1


def _drop_output() -> None:
    """Python would try to write it again on leaving, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
