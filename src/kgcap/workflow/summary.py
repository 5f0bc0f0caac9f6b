"""The last lines of a run: where the results are and what was left out, or which are out of date."""

from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from kgcap.store.files import read_json
from kgcap.workflow.planning import layout
from kgcap.workflow.planning.plan import Plan
from kgcap.workflow.preflight.checks import NAMED


def summary_lines(plan: Plan, current: Collection[str]) -> Iterator[str]:
    """`current` has the files that the targets needed. Any other may be from earlier settings."""
    runs = [plan.runs[name] for name in plan.checked]
    for run in runs:
        if run.name in plan.study.own and run.model in current:
            yield f"Caption with {run.name}: kgcap caption VIDEO --model {run.model}"
    if plan.study.options.report.by_default and layout.REPORT in current:
        yield f"Open {layout.REPORT} for scores and examples."
    yield from skipped_lines(plan, current)


def skipped_lines(plan: Plan, current: Collection[str]) -> Iterator[str]:
    runs = [plan.runs[name] for name in plan.checked]
    reports = (Path(file) for run in runs for file in plan.layout(run).reports(run.steps["model"]))
    of_stages = (file for file in sorted(current) if fnmatch(file, "results/data/*/skipped.json"))
    named: set[str] = set()
    for path in dict.fromkeys([*(path for path in reports if str(path) in current), *map(Path, of_stages)]):
        report = read_json(path, "skipped")
        if new := {*report["videos"], *report["clips"]} - named:
            yield f"{len(new)} videos or clips gave no {report['stage']}. {path} says why."
            named |= new
    if named:
        yield (
            f"{len(named)} videos or clips were skipped in whole or in part, such as {min(named)}. "
            "To make that a failure, set `dataset.on_bad_video: error`."
        )


def list_outdated(files: Sequence[str]) -> str:
    more = f" and {len(files) - NAMED} more" if files[NAMED:] else ""
    return f"Out of date until a run succeeds: {', '.join(files[:NAMED])}{more}"
