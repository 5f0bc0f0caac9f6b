"""Where Snakemake is made to go by kgcap's records, for kgcap's own rules.

By itself, Snakemake 9.27 deletes a job's results before it starts, notes a failed job's settings as if it had
succeeded, and looks neither for lost files nor into damaged ones. It has no public means to change any of
that, so seven of its methods are wrapped here, and pyproject.toml bounds its version.
tests/workflow/reruns/test_snakemake.py fails when one of these reasons is gone.
"""

from collections.abc import Callable, Iterator
from functools import wraps
from itertools import chain
from typing import Any

from snakemake.dag import DAG
from snakemake.exceptions import WorkflowError
from snakemake.jobs import Job, Reason
from snakemake.logging import logger

from kgcap.errors import KgcapError
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.reruns.keeper import Keeper, is_ours, is_recorded


def keep_records(workflow: Any, plan: Plan) -> Keeper:
    """Only the Snakemake that the user started does, and not one inside a cluster job."""
    keeper = Keeper(workflow, plan)
    workflow.kgcap_keeper = keeper if workflow.is_main_process else None
    return keeper


def on_nothing_to_do(workflow: Any, tell: Callable[[], None]) -> None:
    """Snakemake calls `onsuccess` only after a run that had jobs."""
    execute = workflow.execute

    @wraps(execute)
    def execute_and_tell(*given: Any, **named: Any) -> None:
        execute(*given, **named)
        if workflow.is_main_process and not (workflow.dryrun or any(workflow.dag.needrun_jobs(False))):
            tell()

    workflow.execute = execute_and_tell


def foresee(workflow: Any, outlook: Any) -> None:
    """`outlook` hears of each job's start and end. A dry run ends with its plan."""
    workflow.kgcap_outlook, execute = outlook if workflow.is_main_process else None, workflow.execute

    @wraps(execute)
    def execute_and_tell(*given: Any, **named: Any) -> None:
        execute(*given, **named)
        if lines := workflow.is_main_process and workflow.dryrun and workflow.kgcap_plan:
            logger.warning("\n".join(lines))

    workflow.execute, workflow.kgcap_plan = execute_and_tell, None


def add_targets(workflow: Any, more: Callable[[list[str]], list[str]]) -> None:
    """`more` gets the targets that the user named, which Snakemake tells only after it has read the rules."""
    execute = workflow.execute

    @wraps(execute)
    def add_and_execute(*given: Any, **named: Any) -> None:
        settings = workflow.dag_settings
        if workflow.is_main_process and (added := more(list(settings.targets))):
            settings.targets = frozenset([*settings.targets, *added])
        execute(*given, **named)

    workflow.execute = add_and_execute


class Verdict(Reason):
    """A job's reason to run, in which Snakemake's comparisons of times and of its own notes count nothing."""

    forced: bool

    def __init__(self, why: str) -> None:
        super().__init__()
        self.why = why

    def drop_comparisons(self) -> None:
        kept: Any = self.forced, self.missing_output, self.updated_input_run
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


def _wrap(owner: type, name: str) -> Callable[[Callable[..., Any]], None]:
    """The function gets the method that it replaces, and then that method's arguments."""

    def replace(function: Callable[..., Any]) -> None:
        original = getattr(owner, name)
        setattr(owner, name, wraps(original)(lambda *given, **named: function(original, *given, **named)))

    return replace


def _keeper(dag: Any) -> Keeper | None:
    return getattr(dag.workflow, "kgcap_keeper", None)


class _Triggered:
    """For each job, the readers that its running is sure to start.

    Once a job must run, Snakemake looks at no job downstream, as each will follow anyway. But none follows
    through an `ancient` input, so what is missing or outdated behind one would stay so.
    """

    def __init__(self, dag: Any) -> None:
        self._depending = dag.depending

    def __getitem__(self, job: Any) -> dict[Any, Any]:
        readers = self._depending[job].items()
        return {reader: files for reader, files in readers if not all(file.is_ancient for file in files)}


@_wrap(DAG, "update_needrun")
async def _decide(original: Any, dag: Any, *given: Any, **named: Any) -> None:
    if keeper := _keeper(dag):
        jobs = [job for level in dag.toposorted() for job in level if is_ours(job)]
        # A checkpoint among the user's rules makes Snakemake decide again.
        jobs = [job for job in jobs if not isinstance(dag.reason(job), Verdict)]
        dag._reason.update(zip(jobs, map(Verdict, await keeper.judge(jobs)), strict=True))
    dag.bfs = lambda edges, *jobs, **more: DAG.bfs(
        dag, _Triggered(dag) if edges is dag.depending else edges, *jobs, **more
    )
    try:
        await original(dag, *given, **named)
    finally:
        vars(dag).pop("bfs", None)
    for job in dag.jobs:
        if isinstance(reason := dag.reason(job), Verdict) and not dag.finished(job):
            reason.drop_comparisons()


@_wrap(DAG, "incomplete_files")
async def _unfinished(original: Any, dag: Any) -> list[Any]:
    """A job that was stopped has left the earlier results, and their record says whether they will do."""
    ours = {file for job in dag.jobs if is_recorded(job) for file in job.output}
    return [file for file in await original(dag) if file not in ours]


@_wrap(DAG, "register_running")
def _start(original: Any, dag: Any, jobs: Any) -> None:
    each = list(chain(*(job if job.is_group() else [job] for job in jobs)))
    if outlook := getattr(dag.workflow, "kgcap_outlook", None):
        if not dag.workflow.dryrun:
            for job in each:
                outlook.start(job)
        elif dag.workflow.kgcap_plan is None:  # before the dry run counts any job as finished
            dag.workflow.kgcap_plan = list(outlook.plan())
    if keeper := _keeper(dag):
        for job in filter(is_recorded, each):
            try:
                keeper.expect(job)
            except KgcapError as error:
                raise WorkflowError(str(error)) from error
    original(dag, jobs)


@_wrap(Job, "remove_existing_output")
async def _keep_until_replaced(original: Any, job: Any) -> None:
    """Each of kgcap's files is replaced in one step, so the last good one can stay until then."""
    if not is_ours(job):
        return await original(job)
    for log in job.log:
        await log.remove()


@_wrap(Job, "cleanup")
async def _keep_after_failure(original: Any, job: Any, *given: Any, **named: Any) -> None:
    if not is_ours(job):
        await original(job, *given, **named)


@_wrap(Job, "postprocess")
async def _record(original: Any, job: Any, **named: Any) -> None:
    await original(job, **named)
    workflow, keeper = job.dag.workflow, _keeper(job.dag)
    ended = not (named.get("error") or workflow.remote_execution_settings.immediate_submit)
    if outlook := getattr(workflow, "kgcap_outlook", None):
        outlook.finish(job, ended)
    if keeper and ended and is_recorded(job):
        try:
            await keeper.record(job)
        except KgcapError as error:
            raise WorkflowError(str(error)) from error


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
