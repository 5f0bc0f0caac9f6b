"""`kgcap run`"""

import logging
import re
import sys
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NoReturn

from kgcap.errors import TOLD, KgcapError, explain_system_error
from kgcap.utils.home import SNAKEFILE
from kgcap.utils.memory import REMEDY, explain_memory

CHATTER = re.compile("Select jobs|Using |Assuming |Conda environments: ignored|Complete log|Elapsed time")
DETAILS = "--details"
KILLED = re.compile(r"SIGKILL|non-zero exit status 137\b|OUT_OF_MEMORY")


def register(subparsers: Any) -> None:
    subparsers.add_parser(
        "run",
        help="run the workflow in the current folder",
        usage="kgcap run [TARGET ...] [SNAKEMAKE OPTION ...]",
        description="Run the workflow on config.yaml in the current folder, on all cores. Every argument "
        "goes to Snakemake: -n shows what would run and its cost, --cores N uses fewer, --configfile F reads "
        "another configuration, and --unlock clears the lock that a killed run leaves. `snakemake --help` "
        "has more. --details, which is kgcap's own, shows all of Snakemake's messages.",
    )


def run(arguments: Namespace) -> int:
    from snakemake import cli
    from snakemake.logging import logger

    from kgcap.config.files import read_config_files
    from kgcap.workflow.forecast.display import Display

    words = ["--cores", "all", "--snakefile", str(SNAKEFILE), *arguments.passed]
    if details := DETAILS in words:
        words.remove(DETAILS)
    parser, asked = cli.parse_args(words)
    read_config_files([Path(path) for path in asked.configfile or []])
    _check_cache()
    plainly, display = Plainly(asked.dryrun), Display()
    lists_more = asked.quiet is not None or asked.delete_all_output or asked.delete_temp_output
    if not (details or asked.verbose or (asked.dryrun and lists_more)):
        logger.addFilter(plainly)
        logger.addFilter(display)
        logging.raiseExceptions = False
    try:
        _execute(parser, asked)
    except SystemExit as ending:
        display.close()
        if isinstance(ending.code, str):
            print(ending.code, file=sys.stderr)
        if plainly.logs:  # other jobs may have printed much since
            print(f"The run stopped. The cause is above, and in {', '.join(plainly.logs)}", file=sys.stderr)
        return int(bool(ending.code))
    finally:
        display.close()
        logger.removeFilter(plainly)
        logger.removeFilter(display)


def _execute(parser: Any, asked: Namespace) -> NoReturn:
    """As Snakemake's `main`, which would parse the words again."""
    from snakemake.cli import args_to_api
    from snakemake.exceptions import print_exception

    try:
        sys.exit(not args_to_api(asked, parser))
    except Exception as error:
        print_exception(error)
        sys.exit(1)


def _check_cache() -> None:
    """Snakemake keeps copies of the workflow's files there, and would end in a traceback."""
    from snakemake.common import get_appdirs

    folder = Path(get_appdirs().user_cache_dir, "snakemake/source-cache")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise KgcapError(
            f"Snakemake cannot write its cache, {folder}: {error.strerror}. "
            "Set XDG_CACHE_HOME to a folder of your own. Models then go there too, unless HF_HOME is set."
        ) from error


class Plainly(logging.Filter):
    """Leaves out of Snakemake's messages what the jobs say themselves, and rewords its expected failures."""

    def __init__(self, is_dry: bool = False) -> None:
        """A dry run has its own plan, which is a warning."""
        super().__init__()
        self._is_dry = is_dry
        self._told = self._untold = False
        self.logs: dict[str, None] = {}  # of the jobs that failed

    def filter(self, record: logging.LogRecord) -> bool:
        event, text = str(getattr(record, "event", "")), record.getMessage()
        if self._is_dry and record.levelno < logging.WARNING:
            return text.startswith("Nothing to be done")
        if record.levelno < logging.ERROR:
            return not event.startswith(("job_", "resources_", "workflow_")) and not CHATTER.match(text)
        if event == "job_error":
            self.logs |= dict.fromkeys(map(str, getattr(record, "log", [])))
        if KILLED.search(text):
            rule = "".join(f" of {name}" for name in re.findall(r"in rule (\w+)", text)[:1])
            print(
                f"error: A job{rule} was killed, as happens when memory runs out. {REMEDY}", file=sys.stderr
            )
            if "CalledProcessError" in text:  # Slurm's report has more to say
                self._told = True
                return False
        if "CalledProcessError" in text:
            told = bool(re.search(rf"non-zero exit status ({TOLD}|130)\b", text))
            self._told, self._untold = self._told or told, self._untold or not told
            return not told
        if "LockException" in text:
            record.msg = (
                "error: This folder is locked, by a run that is going on or by one that was killed. "
                "If none is going on, run `kgcap run --unlock`, and then your command again."
            )
        elif "ProtectedOutputException" in text:
            file = text.rpartition("affected files:")[2].strip().partition("\n")[0]
            record.msg = (
                f"error: {file} must be made again, and it is read-only. "
                "Allow writing, as with `chmod -R u+w results`, or work in a copy of the folder."
            )
        elif unknown := re.search(r"No rule to produce (.*?) \(if you use", text):
            record.msg = f"error: {unknown[1]} is no target. `kgcap run --list-target-rules` names them all."
        elif isinstance(cause := getattr(sys.exception(), "__cause__", None), KgcapError):
            record.msg, self._told = f"error: {cause}", True
            return True
        elif message := explain_memory(sys.exception()) or explain_system_error(sys.exception()):
            record.msg = f"error: {message}"
        return self._untold or not self._told
