"""Which files go into a model's folder, by the names under which `kgcap caption` finds them."""

from typing import Any

from kgcap.config.captioners import NEW_INPUTS
from kgcap.utils.digests import digest
from kgcap.workflow.planning import layout
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.planning.starts import earlier_digest
from kgcap.workflow.preflight.assets import Assets

RUN_ON_NEW_VIDEOS = ("appearance", "motion", "regions", "transcripts", "knowledge", "words", *NEW_INPUTS)


def made_files(plan: Plan, job: Any) -> dict[str, str]:
    """The graphs, the memory, the vocabulary and the concept parsers."""
    (run,) = plan.require([job.key])
    own = plan.layout(run)
    files = {
        stage: own.files(step)[0]
        for stage, step in run.steps.items()
        if stage in ("general_graph", "specific_graph", "words", "memory")
    }
    if (regions := run.steps.get("regions")) and regions.backend.rule == "concepts":
        files |= {f"parsers/{fold}": file for fold, file in enumerate(own.named(layout.PARSER, regions))}
    return files


def external_files(plan: Plan, job: Any) -> dict[str, str]:
    """The extractors' files that are not on the model hub, by stage and configuration key."""
    return {
        f"{stage}/{key}": str(path)
        for stage, assets in _assets(plan, job).items()
        for key, path in (assets.own | assets.downloaded).items()
    }


def external_digest(plan: Plan, job: Any) -> str:
    """Of the user's files that no stage tracks: a model to start from, and the extractors' own.

    A new file can give the same features or words, and still differ on a new video.
    """
    own = {stage: assets.digest() for stage, assets in _assets(plan, job).items() if assets.own}
    if earlier := earlier_digest(plan.runs[job.key], plan.runs):
        own["init_from"] = earlier
    return digest(own) if own else ""


def receipts(plan: Plan, job: Any) -> list[str]:
    return [file for assets in _assets(plan, job).values() if assets.downloaded for file in assets.receipts]


def _assets(plan: Plan, job: Any) -> dict[str, Assets]:
    (run,) = plan.require([job.key])
    return {
        stage: plan.layout(run).inventory.assets(step)
        for stage, step in run.steps.items()
        if stage in RUN_ON_NEW_VIDEOS and step.backend.rule != "import"
    }
