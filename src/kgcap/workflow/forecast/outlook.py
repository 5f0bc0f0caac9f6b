"""The jobs of a run with their costs: as the plan of a dry run, and as the time that is left."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from kgcap.errors import KgcapError
from kgcap.store.files import read_json
from kgcap.workflow.forecast.amounts import Amounts
from kgcap.workflow.forecast.rates import Cost, Rates
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.reruns.keeper import is_recorded
from kgcap.workflow.reruns.releases import DOWNLOADS

HEADINGS = "Stage", "Jobs", "Videos", "Time", "Disk", "Why"
FOLLOWS = "follows, unless its inputs come out as they were"


class Time(NamedTuple):
    seconds: float
    is_known: bool  # or some jobs are not counted
    is_serial: bool  # as if one job followed another, which on a cluster they need not

    def __str__(self) -> str:
        if not (self.is_known or self.seconds >= 1):
            return "an unknown time"
        bound = "about" if self.is_known else "at least"
        return f"{bound} {duration(self.seconds)}{' of jobs' * self.is_serial}"


class Outlook:
    def __init__(self, workflow: Any, plan: Plan) -> None:
        self._workflow, self._rates, self._amount = workflow, Rates(), cache(Amounts(plan))
        self._began: dict[Any, float] = {}
        self._telling: set[Any] = set()  # the running jobs whose time will tell of all their work

    def plan(self) -> Iterator[str]:
        dag, rules = self._workflow.dag, defaultdict[str, list[Any]](list)
        needed = set(self._jobs())
        for job in (job for level in dag.toposorted() for job in level if job in needed):
            rules[job.rule.name].append(job)
        if not rules:
            return
        rows = [HEADINGS, *(self._row(rule, jobs) for rule, jobs in rules.items())]
        widths = [max(len(row[column]) for row in rows) for column in range(len(HEADINGS) - 1)]
        for first, *middle, why in rows:
            yield "  ".join([first.ljust(widths[0]), *map(str.rjust, middle, widths[1:]), why])
        costs = [self._cost(job) for job in needed if is_recorded(job)]
        known = [cost for cost in costs if cost]
        where = "" if self._is_on_cluster else f" on {self._cores} core{'s' * (self._cores > 1)}"
        disk = size(sum(cost.bytes for cost in known))
        yield f"\nIn all, {self._time(list(needed))}{where} and {disk}, without downloads."
        if not all(cost.is_measured_here for cost in known):
            yield "~ is scaled from another machine's processor by a short trial. A GPU is faster."
        if not all(costs):
            yield "? is work that has not been timed with such settings. One job of it here will tell."

    def start(self, job: Any) -> None:
        self._began[job] = time.monotonic()
        if is_recorded(job) and not self._workflow.touch and _starts_from_nothing(job):
            self._telling.add(job)

    def finish(self, job: Any, has_succeeded: bool) -> None:
        began = self._began.pop(job, None)
        if began is not None and has_succeeded and job in self._telling:
            with suppress(KgcapError, OSError):
                usage = read_json(Path(job.log[0]).with_suffix(".json"), "usage")
                # On a cluster, the time since submission holds the wait in the queue.
                seconds = usage["seconds"] if self._is_on_cluster else time.monotonic() - began
                stored = sum(file.stat().st_size for file in _files(map(Path, job.output)))
                self._rates.note(self._amount(job), seconds * job.threads, stored)
        self._telling.discard(job)

    def running(self) -> list[str]:
        return [job.rule.name for job in list(self._began)]

    def left(self) -> Time:
        return self._time(self._jobs())

    def _time(self, jobs: list[Any]) -> Time:
        is_known = all(self._cost(job) for job in jobs if job.rule.name not in DOWNLOADS)
        return Time(self._wall(jobs), is_known, self._is_on_cluster)

    def _jobs(self) -> list[Any]:
        return [job for job in self._workflow.dag.needrun_jobs() if job.output]

    @property
    def _is_on_cluster(self) -> bool:
        """A dry run has no executor, so there the limit on jobs tells."""
        return not self._workflow.local_exec or bool(self._workflow.dryrun and self._workflow.nodes)

    @property
    def _cores(self) -> int:
        return self._workflow.resource_settings.cores or 1

    def _cost(self, job: Any) -> Cost | None:
        return self._rates.cost(self._amount(job), job.threads) if is_recorded(job) else None

    def _wall(self, jobs: Iterable[Any]) -> float:
        """As if the cores were always full. On a cluster, as if one job followed another."""
        times = {}
        for job in jobs:
            if cost := self._cost(job):
                spent = time.monotonic() - self._began.get(job, time.monotonic())
                times[job] = max(cost.core_seconds / job.threads - spent, 0)
        if self._is_on_cluster:
            return sum(times.values())
        return max([sum(own * job.threads for job, own in times.items()) / self._cores, *times.values()])

    def _row(self, rule: str, jobs: list[Any]) -> tuple[str, ...]:
        costs = [self._cost(job) for job in jobs]
        known = [cost for cost in costs if cost]
        mark = "" if all(cost.is_measured_here for cost in known) else "~"
        videos = [self._amount(job).videos for job in jobs if is_recorded(job)]
        cells = [mark + duration(self._wall(jobs)), size(sum(cost.bytes for cost in known))]
        return (
            rule,
            f"{len(jobs):,}",
            f"{sum(filter(None, videos)):,}" if any(count is not None for count in videos) else "",
            *(cells if all(costs) else ["?" * (rule not in DOWNLOADS)] * 2),
            _why(jobs),
        )


def _starts_from_nothing(job: Any) -> bool:
    """A shard takes over its unchanged videos, and any long job continues where it stopped."""
    output = Path(job.output[0])
    saved = job.params.get("resume") or Path("results/resume", *output.with_suffix("").parts[1:])
    return not ((job.wildcards.get("shard") and output.exists()) or any(Path(saved).glob("*")))


def _why(jobs: list[Any]) -> str:
    """The first of their reasons that is more than following."""
    for job in jobs:
        reason = job.dag.reason(job)
        if reason.forced:
            return "forced"
        if not Path(job.output[0]).exists():
            return "not made yet"
        if why := getattr(reason, "why", ""):
            return str(why)
    return FOLLOWS


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        yield from (file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.{int(count < 1e7)}f} MB"
