"""Between Snakemake's jobs and the ledger: why each must run, and its record once it has."""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from snakemake.io import wait_for_files
from snakemake.logging import logger

from kgcap.errors import KgcapError
from kgcap.store.files import writing
from kgcap.store.records import stamps_path
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.preflight.assets import NEW_TOKEN
from kgcap.workflow.reruns.corrections import check_answers, tell_corrections
from kgcap.workflow.reruns.earlier import keep_earlier
from kgcap.workflow.reruns.first_release import Metadata, Migration, begin_records
from kgcap.workflow.reruns.ledger import DECODING, Ledger, Work, changed_settings
from kgcap.workflow.reruns.releases import DOWNLOADS, RuleCode, code_of


class Keeper:
    """Of one run's records."""

    def __init__(self, workflow: Any, plan: Plan) -> None:
        self._workflow, self._plan, self._answers = workflow, plan, plan.study.options.corrections
        check_answers(self._answers)
        self._ledger = Ledger(self._answers)
        self._migration, self._work = Migration(self._ledger), cache(_work)
        self._as_planned: dict[Any, bool] = {}

    async def judge(self, jobs: Sequence[Any]) -> list[str]:
        """Why each must run, or nothing. The jobs are in the order in which they would."""
        reasons = []
        with self._plan.guard(), writing("results"):
            for job in jobs:
                if is_recorded(job) and not self._ledger.record_of(Path(job.output[0])):
                    await self._adopt(job)
                reasons.append(self._why(job))
            if self._workflow.executor_plugin and jobs:  # and not for --unlock or --dag
                self._tell()
                if not self._workflow.dryrun:
                    self._ledger.save()
                    begin_records()
        return reasons

    def expect(self, job: Any) -> None:
        """Before a job is started or submitted."""
        if not (self._workflow.dryrun or self._workflow.touch):
            _usage(job).unlink(missing_ok=True)
            if job.dag.reason(job).forced:
                stamps_path(Path(job.output[0])).unlink(missing_ok=True)
            self._as_planned[job] = not _changed_meanwhile(job, self._work(job))
            if job.rule.name in ("train_model", "predict"):
                self._keep_earlier(job)

    async def record(self, job: Any) -> None:
        """After a job that Snakemake takes to have succeeded."""
        work, settings = self._work(job), self._workflow.execution_settings
        if self._workflow.touch:
            record = self._ledger.record_of(work.outputs[0])
            if record and set(changed_settings(work, record)) - {"content", "carried"}:
                raise KgcapError(
                    f"{work.outputs[0]} was made with other settings. Restore them, or run without --touch."
                )
            made = all(file.exists() or file in work.temporary for file in work.outputs)
        else:
            try:  # a scheduler can lose a job and call it done, while the earlier results are still there
                await wait_for_files([str(_usage(job))], latency_wait=settings.latency_wait)
            except OSError:
                raise KgcapError(
                    f"The job did not come to its end. See {job.log[0]}, and run again."
                ) from None
            made = self._as_planned[job]
        if made:
            with writing(work.outputs[0]):
                self._ledger.record(work)

    def is_spared(self, job: Any) -> bool:
        """Whether a job was planned only for inputs that have now come out as they were."""
        reason = job.dag.reason(job)
        if not is_recorded(job) or reason.forced or reason.missing_output:
            return False
        with suppress(OSError, KgcapError):  # the job itself will tell
            return not self._why(job)
        return False

    def outdated(self) -> list[str]:
        """The scores, tables and report that a failed run has left as they were."""
        files = (file for job in self._workflow.dag.needrun_jobs() if is_ours(job) for file in job.output)
        shown = ("scores.json", "result.json", "report.html")
        return sorted(str(file) for file in map(Path, files) if file.name in shown and file.exists())

    def _keep_earlier(self, job: Any) -> None:
        work, run = self._work(job), self._plan.runs[job.wildcards.key]
        record = self._ledger.record_of(work.outputs[0])
        changed = bool(record and {"step", "settings"} & {*changed_settings(work, record)})
        if kept := keep_earlier(run, job.rule.name == "train_model", changed, self._ledger.checksum):
            logger.warning(
                f"The settings of {run.name} have changed. Its earlier results are kept in {kept}."
            )

    def _why(self, job: Any) -> str:
        if is_recorded(job):
            return self._ledger.why(self._work(job))
        lost = job.params.token == NEW_TOKEN and Path(job.output[0]).exists()
        return "The download is missing or was replaced" * lost

    async def _adopt(self, job: Any) -> None:
        work, persistence, metadata = self._work(job), self._workflow.persistence, None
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
                metadata = Metadata(noted.params or [], [*map(Path, read)], small, unfinished)
        if metadata or not unfinished:
            inventory = self._plan.opened.get(job.wildcards.get("dataset"))
            annotations = [file.path for file in inventory.annotations] if inventory else []
            given = dict(work.given)
            for sampler in job.dag.dependencies[job] if job.input.get("frames") else []:
                given["videos"] = sampler.params.get("videos", given.get("videos", {}))
            self._migration.adopt(work, metadata, given, annotations)

    def _tell(self) -> None:
        if count := self._migration.unverified:
            logger.warning(
                f"{count} extracted shards have no record, here or in .snakemake/. They are kept, since they "
                "have the right videos and are newer. To extract them again, use --forcerun RULE."
            )
        jobs, videos = self._ledger.uncorrected, self._ledger.affected
        for line in tell_corrections(jobs, videos, self._answers, self._workflow.dryrun):
            logger.warning(line)


def is_recorded(job: Any) -> bool:
    """A download has a receipt instead, and a user's own rule is left to Snakemake."""
    return not job.is_group() and isinstance(job.rule.params.get("code"), RuleCode)


def is_ours(job: Any) -> bool:
    return is_recorded(job) or (not job.is_group() and job.rule.name in DOWNLOADS)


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
        job.rule.params.code.defaults(job.wildcards),
        job.rule.params.code.planned(job.wildcards),
        list(dict.fromkeys(inputs)),
        [*map(Path, job.output), *decoding],
        [*map(Path, job.temp_output)],
        [*map(Path, job.input.get("fetched", []))],
        dict(job.params.items(), input=job.input),
    )


def _changed_meanwhile(job: Any, work: Work) -> bool:
    """A job that starts after an edit does not make what was planned, even if the edit is then undone."""
    try:
        now = job.rule.expand_params(job.wildcards_dict, job.input, job.output, job)[0]
        same = all(now[name] == value for name, value in work.parameters.items())
        return not (same and code_of(work.code.stages) == work.code)
    except Exception:  # a file is gone, or half edited; Snakemake wraps some of these
        return True
