"""Where Snakemake is made to go by kgcap's records, for every rule whose `code` is a `RuleCode`.

By itself, Snakemake 9.27 deletes a job's results before it starts, notes a failed job's settings as if it had
succeeded, and looks neither for lost files nor into damaged ones. It has no public means to change any of
that, so six of its methods are wrapped here. A user's own rules stay as Snakemake has them.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any

from snakemake.dag import DAG
from snakemake.exceptions import WorkflowError
from snakemake.io import wait_for_files
from snakemake.jobs import Job, Reason
from snakemake.logging import logger

from kgcap.errors import KgcapError
from kgcap.planning.ancient import look_past_ancient_inputs
from kgcap.planning.corrections import check_answers, tell_corrections
from kgcap.planning.first_release import Inheritance, Remembered, begin_records
from kgcap.planning.ledger import DECODING, Ledger, Work
from kgcap.planning.plan import Plan
from kgcap.planning.releases import DOWNLOADS, RuleCode, code_of
from kgcap.planning.supplies import NEW_TOKEN
from kgcap.store.files import writing


class Verdict(Reason):
    """A job's reason to run, in which Snakemake's comparisons of times and of its own notes count nothing."""

    def __init__(self, why: str) -> None:
        super().__init__()
        self.why = why

    def drop_comparisons(self) -> None:
        kept = self.forced, self.missing_output, self.updated_input_run
        self.clear()
        self.forced, self._missing_output, self._updated_input_run = kept

    def __bool__(self) -> bool:
        return bool(self.why or self.forced or self.missing_output or self.updated_input_run) and (
            not self.finished
        )

    def get_names(self) -> Iterator[str]:
        yield from list(super().get_names()) or ["results are not current"]

    def __str__(self) -> str:
        return self.why if self.why and not (self.forced or self.updated_input_run) else super().__str__()


class Keeper:
    """Of one run's records. Only the Snakemake that the user started has one."""

    def __init__(self, workflow: Any, plan: Plan) -> None:
        self._workflow, self._plan, self._answers = workflow, plan, plan.study.options.corrections
        check_answers(self._answers)
        self._ledger = Ledger(self._answers)
        self._inheritance, self._work = Inheritance(self._ledger), cache(_work)
        if workflow.is_main_process:
            workflow.kgcap_keeper = self

    async def judge(self, dag: Any) -> None:
        """Before Snakemake decides what runs. A checkpoint of the user's makes it decide again."""
        jobs = [job for level in dag.toposorted() for job in level if _is_ours(job)]
        jobs = [job for job in jobs if not isinstance(dag.reason(job), Verdict)]
        with self._plan.guard(), writing("results"):
            for job in jobs:
                if _is_recorded(job) and not self._has_record(job):
                    await self._take_over(job)
                dag._reason[job] = Verdict(self._why(job))
            if self._workflow.executor_plugin and jobs:  # and not for --unlock or --dag
                self._tell()
                if not self._workflow.dryrun:
                    self._ledger.save()
                    begin_records()

    async def record(self, job: Any) -> None:
        """After a job that Snakemake takes to have succeeded."""
        work, settings = self._work(job), self._workflow.execution_settings
        if self._workflow.touch:
            recorded = all(file.exists() for file in work.outputs)
        else:
            try:  # a scheduler can lose a job and call it done, while the earlier results are still there
                await wait_for_files([str(_usage(job))], latency_wait=settings.latency_wait)
            except OSError:
                raise WorkflowError(f"The job did not come to its end. See {job.log[0]}.") from None
            recorded = not _changed_meanwhile(job, work)
        if recorded:
            try:
                with writing(work.outputs[0]):
                    self._ledger.record(work)
            except KgcapError as error:
                raise WorkflowError(str(error)) from None

    def is_spared(self, job: Any) -> bool:
        """Whether a job was planned only for inputs that have now come out as they were."""
        reason = job.dag.reason(job)
        if not _is_recorded(job) or reason.forced or reason.missing_output:
            return False
        with suppress(OSError, KgcapError):  # the job itself will tell
            return not self._why(job)
        return False

    def outdated(self) -> list[str]:
        """The scores, tables and report that a failed run has left as they were."""
        files = (file for job in self._workflow.dag.needrun_jobs() if _is_ours(job) for file in job.output)
        shown = ("scores.json", "result.json", "report.html")
        return sorted(str(file) for file in map(Path, files) if file.name in shown and file.exists())

    def _has_record(self, job: Any) -> bool:
        return self._ledger.record_of(Path(job.output[0])) is not None

    def _why(self, job: Any) -> str:
        if _is_recorded(job):
            return self._ledger.why(self._work(job))
        lost = job.params.token == NEW_TOKEN and Path(job.output[0]).exists()
        return "The download is missing or was replaced" * lost

    async def _take_over(self, job: Any) -> None:
        work, persistence, remembered = self._work(job), self._workflow.persistence, None
        if not any(file.exists() for file in work.outputs):
            return
        unfinished = any(await persistence.incomplete(job))
        with suppress(ValueError):  # Snakemake's note is damaged
            if noted := persistence.metadata(job.output[0]):
                ancient = {str(file) for file in job.input if file.is_ancient}
                read = [
                    file for file in noted.input or [] if file not in ancient and "/downloads/" not in file
                ]
                checksums = (noted.input_checksums or {}).items()
                small = {Path(file): own.rpartition(":")[2] for file, own in checksums if file in read}
                remembered = Remembered(noted.params or [], [*map(Path, read)], small, unfinished)
        if remembered or not unfinished:
            inventory = self._plan.opened.get(job.wildcards.get("dataset"))
            annotations = [file.path for file in inventory.annotations] if inventory else []
            self._inheritance.take_over(work, remembered, dict(job.params.items()), annotations)

    def _tell(self) -> None:
        if count := self._inheritance.unverified:
            logger.warning(
                f"{count} extracted shards have no record, here or in .snakemake/. They are kept, since they "
                "have the right videos and are newer. To extract them again, use --forcerun RULE."
            )
        for line in tell_corrections(self._ledger.uncorrected, self._answers, self._workflow.dryrun):
            logger.warning(line)


def _is_recorded(job: Any) -> bool:
    return not job.is_group() and isinstance(job.rule.params.get("code"), RuleCode)


def _is_ours(job: Any) -> bool:
    return _is_recorded(job) or (not job.is_group() and job.rule.name in DOWNLOADS)


def _usage(job: Any) -> Path:
    """The last thing that a job writes."""
    return Path(job.log[0]).with_suffix(".json")


@cache
def _tracked_names(rule: Any) -> list[str]:
    """A parameter that takes `output` does not count, as for Snakemake."""
    return [
        name
        for name, value in rule.params.items()
        if not (callable(value) and "output" in inspect.signature(value).parameters)
    ]


def _work(job: Any) -> Work:
    inputs = [Path(file) for file in job.input if not file.is_ancient]
    # Whatever reads transcripts may look at the status beside them.
    inputs += [Path(file).with_suffix(".json") for file in job.input.get("transcripts", [])]
    decoding = [Path(job.input.model, DECODING)] if job.params.get("owns_model") else []
    return Work(
        {name: job.params[name] for name in _tracked_names(job.rule)},
        job.rule.params.code.planned(job.wildcards),
        list(dict.fromkeys(inputs)),
        [*map(Path, job.output), *decoding],
        [*map(Path, job.temp_output)],
        [*map(Path, job.input.get("fetched", []))],
    )


def _changed_meanwhile(job: Any, work: Work) -> bool:
    """A job that started after an edit has not made what was planned, even if the edit is then undone."""
    try:
        now = job.rule.expand_params(job.wildcards_dict, job.input, job.output, job)[0]
        same = all(now[name] == value for name, value in work.parameters.items())
        return not (same and code_of(work.code.stages) == work.code)
    except Exception:  # a file is gone, or half edited; Snakemake wraps some of these
        return True


def _wrap(owner: type, name: str) -> Callable[[Callable[..., Any]], None]:
    """The function gets the method that it replaces, and then that method's arguments."""

    def replace(function: Callable[..., Any]) -> None:
        original = getattr(owner, name)
        setattr(owner, name, wraps(original)(lambda *given, **named: function(original, *given, **named)))

    return replace


def _keeper(dag: Any) -> Keeper | None:
    return getattr(dag.workflow, "kgcap_keeper", None)


look_past_ancient_inputs(DAG)


@_wrap(DAG, "update_needrun")
async def _decide(original: Any, dag: Any, *given: Any, **named: Any) -> None:
    if keeper := _keeper(dag):
        await keeper.judge(dag)
    await original(dag, *given, **named)
    for job in dag.jobs:
        if isinstance(reason := dag.reason(job), Verdict) and not dag.finished(job):
            reason.drop_comparisons()


@_wrap(DAG, "register_running")
def _start(original: Any, dag: Any, jobs: Any) -> None:
    if _keeper(dag) and not (dag.workflow.dryrun or dag.workflow.touch):
        for job in filter(_is_recorded, jobs):
            _usage(job).unlink(missing_ok=True)
    original(dag, jobs)


@_wrap(Job, "remove_existing_output")
async def _keep_until_replaced(original: Any, job: Any) -> None:
    """Each of kgcap's files is replaced in one step, so the last good one can stay until then."""
    if not _is_ours(job):
        return await original(job)
    for log in job.log:
        await log.remove()


@_wrap(Job, "cleanup")
async def _keep_after_failure(original: Any, job: Any, *given: Any, **named: Any) -> None:
    if not _is_ours(job):
        await original(job, *given, **named)


@_wrap(Job, "postprocess")
async def _record(original: Any, job: Any, **named: Any) -> None:
    await original(job, **named)
    workflow, keeper = job.dag.workflow, _keeper(job.dag)
    ended = not (named.get("error") or workflow.remote_execution_settings.immediate_submit)
    if keeper and ended and _is_recorded(job):
        await keeper.record(job)


@_wrap(DAG, "finish")
async def _spare(original: Any, dag: Any, job: Any, *given: Any, **named: Any) -> bool:
    more_ready, keeper = await original(dag, job, *given, **named), _keeper(dag)
    if keeper and not (dag.workflow.dryrun or job.is_group()):
        for reader in list(dag.depending[job]):
            if reader in dag.ready_jobs and keeper.is_spared(reader):
                logger.info(f"{reader.output[0]} is kept, since its inputs came out as they were.")
                DAG.register_running.__wrapped__(dag, {reader})
                dag._len -= 1
                await dag.finish(reader, *given, **named)
    return bool(more_ready)
