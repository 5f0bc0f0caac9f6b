"""What the profile says about the cluster, and what Slurm says about its partitions."""

import math
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError

from kgcap.errors import KgcapError

USABLE_MEMORY = 0.9  # of a node's; a site may keep some for the system
WHERE = "under `default-resources` in the profile, slurm/config.yaml"


class Site(BaseModel):
    """The keys of Snakemake's `default-resources` that kgcap reads."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    slurm_account: str | None = None
    slurm_partition: str | None = None
    gpu_partition: str | None = None
    training_gpus: PositiveInt = 1
    training_nodes: PositiveInt = 1
    most_minutes: PositiveInt = 1440


class Limits(NamedTuple):
    """Of a partition's largest node. A job that asks for more is refused, or waits for ever."""

    minutes: float = math.inf
    cores: float = math.inf
    megabytes: float = math.inf


def read_site(typed: Mapping[str, Any]) -> Site:
    """The values are as Snakemake holds them before it evaluates them."""
    values = {key: os.path.expandvars(str(value)).strip("'\"") for key, value in typed.items()}
    try:
        return Site.model_validate({key: value for key, value in values.items() if value not in ("", "None")})
    except ValidationError as error:
        first = error.errors()[0]
        raise KgcapError(f"Correct `{first['loc'][0]}` {WHERE}: {first['msg']}.") from None


def ask_limits(site: Site) -> dict[bool, Limits]:
    """For jobs without a GPU and with one. Away from a cluster, as in a dry run, there are none."""
    if not shutil.which("sinfo"):
        return {}
    command = ["sinfo", "--noheader", "--all", "--exact", "--format", "%P %l %c %m"]
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode:
        raise KgcapError(f"Slurm does not answer: {answer.stderr.strip()}\nTry again when `sinfo` works.")
    rows = [line.split() for line in answer.stdout.splitlines()]
    keys = {False: "slurm_partition", **({True: "gpu_partition"} if site.gpu_partition else {})}
    return {gpu: _limits(rows, getattr(site, key), key) for gpu, key in keys.items()}


def _limits(rows: list[list[str]], typed: str | None, key: str) -> Limits:
    """Slurm takes several partitions between commas, and marks its default with a star."""
    known = sorted({row[0].rstrip("*") for row in rows})
    names = typed.split(",") if typed else [row[0][:-1] for row in rows if row[0].endswith("*")]
    if not names or set(names) - set(known):
        cause = f"Slurm has no partition {typed}" if typed else "Slurm has no default partition"
        raise KgcapError(f"{cause}. Set `{key}` {WHERE}, to one of: {', '.join(known)}.")
    own = [row[1:] for row in rows if row[0].rstrip("*") in names]
    cores, megabytes = max((int(cores), int(megabytes)) for _, cores, megabytes in own)
    return Limits(max(minutes(row[0]) for row in own), cores, math.ceil(USABLE_MEMORY * megabytes))


def minutes(limit: str) -> float:
    """Of Slurm's [[days-]hours:]minutes:seconds, or of a word such as `infinite`."""
    if not (found := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", limit)):
        return math.inf
    days, hours, rest = (int(part or 0) for part in found.groups())
    return (24 * days + hours) * 60 + rest
