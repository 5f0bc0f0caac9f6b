"""Which files go into a model's folder, by the names under which `kgcap caption` finds them."""

from typing import Any

from kgcap.digests import digest
from kgcap.planning import layout
from kgcap.planning.plan import Plan
from kgcap.planning.supplies import Supply

RUN_ON_NEW_VIDEOS = ("appearance", "motion", "regions", "transcripts", "knowledge", "words")


def made_files(plan: Plan, job: Any) -> dict[str, str]:
    """The graphs, the vocabulary and the concept parsers."""
    (run,) = plan.require([job.key])
    own = plan.layout(run)
    files = {
        stage: own.files(step)[0]
        for stage, step in run.steps.items()
        if stage in ("general_graph", "specific_graph", "words")
    }
    if (regions := run.steps.get("regions")) and regions.backend.rule == "concepts":
        files |= {f"parsers/{fold}": file for fold, file in enumerate(own.named(layout.PARSER, regions))}
    return files


def brought_files(plan: Plan, job: Any) -> dict[str, str]:
    """The extractors' files that are not on the model hub, by stage and configuration key."""
    return {
        f"{stage}/{key}": str(path)
        for stage, supply in _supplies(plan, job).items()
        for key, path in (supply.own | supply.downloaded).items()
    }


def brought_digest(plan: Plan, job: Any) -> str:
    """A new file can give the same features or words, and still differ on a new video."""
    own = {stage: supply.digest() for stage, supply in _supplies(plan, job).items() if supply.own}
    return digest(own) if own else ""


def receipts(plan: Plan, job: Any) -> list[str]:
    return [file for supply in _supplies(plan, job).values() if supply.downloaded for file in supply.receipts]


def _supplies(plan: Plan, job: Any) -> dict[str, Supply]:
    (run,) = plan.require([job.key])
    return {
        stage: plan.layout(run).inventory.supply(step)
        for stage, step in run.steps.items()
        if stage in RUN_ON_NEW_VIDEOS and step.backend.rule != "import"
    }
