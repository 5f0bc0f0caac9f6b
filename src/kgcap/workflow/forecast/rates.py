"""What a unit of each kind of work costs: by this folder's earlier jobs, or else by a trial.

The trial times a product of matrices, and scales the rates that `rates.json` has from another machine.
"""

import json
import time
import timeit
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kgcap.errors import KgcapError
from kgcap.store.files import read_json, write_json
from kgcap.workflow.forecast.amounts import Amount

OWN, SUPPLIED = Path(".snakemake/rates.json"), Path(__file__).with_name("rates.json")
START_SECONDS = 4  # of a job, whatever its amount
TRIAL_SIZE, TRIAL_ROUNDS = 96, 400  # small enough for the library to use one thread


class Rate(NamedTuple):
    units: float
    core_seconds: float
    bytes: float


class Cost(NamedTuple):
    core_seconds: float
    bytes: float
    is_measured_here: bool


class Rates:
    def __init__(self) -> None:
        self._own: dict[str, Rate] = {}
        with suppress(KgcapError, OSError, KeyError, TypeError):  # it only improves an estimate
            self._own = {kind: Rate(*own) for kind, own in read_json(OWN, "rates")["rates"].items()}

    def cost(self, amount: Amount, threads: int) -> Cost | None:
        """None for work that has never been timed."""
        for rates, here in (self._own, True), (self._supplied, False):
            if rate := next((rates[kind] for kind in amount.kinds if kind in rates), None):
                share, seconds = (
                    amount.units / rate.units,
                    rate.core_seconds * (1 if here else self._slowness),
                )
                start = min(seconds, START_SECONDS * threads)
                return Cost(start + (seconds - start) * share * amount.effort, rate.bytes * share, here)
        return None

    def note(self, amount: Amount, core_seconds: float, size: float) -> None:
        """A much smaller job than the one that is known would tell mostly of its start."""
        start = min(core_seconds, START_SECONDS)
        core_seconds = start + (core_seconds - start) / amount.effort
        for kind in amount.kinds if amount.units else ():
            if kind not in self._own or 4 * amount.units >= self._own[kind].units:
                self._own[kind] = Rate(amount.units, core_seconds, size)
        with suppress(KgcapError, OSError):
            write_json(OWN, "rates", {}, {"trial_seconds": self._trial, "rates": self._own})

    @cached_property
    def _supplied(self) -> dict[str, Rate]:
        return {kind: Rate(*own) for kind, own in json.loads(SUPPLIED.read_bytes())["rates"].items()}

    @cached_property
    def _slowness(self) -> float:
        return self._trial / float(json.loads(SUPPLIED.read_bytes())["trial_seconds"])

    @cached_property
    def _trial(self) -> float:
        """The quickest of a few, which other work has disturbed least."""
        matrix = np.ones((TRIAL_SIZE, TRIAL_SIZE), np.float32)
        return min(
            timeit.repeat(lambda: matrix @ matrix, timer=time.thread_time, repeat=5, number=TRIAL_ROUNDS)
        )
