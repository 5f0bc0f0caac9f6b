import gc
import os
import sys
from contextlib import contextmanager
from pathlib import Path

from snakemake.utils import min_version

from kgcap.config.captioners import NEW_INPUTS, NEW_WEIGHTS
from kgcap.errors import WORKFLOW_PROCESS, KgcapError
from kgcap.utils.home import HOME, RESOURCES
from kgcap.workflow.forecast.display import open_display
from kgcap.workflow.forecast.outlook import Outlook
from kgcap.workflow.planning import layout
from kgcap.workflow.planning.experiments import ExperimentTasks
from kgcap.workflow.preflight.checks import list_missing
from kgcap.workflow.summary import list_outdated, skipped_lines, summary_lines
from kgcap.config.files import read_config_files
from kgcap.workflow.reruns.hooks import foresee, keep_records, on_nothing_to_do
from kgcap.workflow.planning.plan import Plan, one_of
from kgcap.workflow.planning.study import Study

min_version("9.27")

# Planning makes millions of objects that last, and the collector would spend half its time on them.
gc.set_threshold(100_000)

# A file given by --configfile stands alone, so that the demo's small model cannot leak into a real run.
config_files = [Path(path) for path in workflow.overwrite_configfiles or ["config.yaml"]]
try:
    read_config_files(config_files)
except KgcapError as error:
    sys.exit(f"error: {error}")
if not workflow.overwrite_configfiles:

    configfile: "config.yaml"


told = set()


@contextmanager
def guard():
    """Ends on a mistake or a gap in the user's data, without a traceback. A dry run goes on past a gap."""
    try:
        yield
    except KgcapError as error:
        sys.exit(f"error: {error}")
    if missing := [line for line in plan.missing if line not in told]:
        if not workflow.output_settings.dryrun:
            sys.exit(f"error: {list_missing(missing)}")
        logger.warning(f"{list_missing(missing)}\nThis dry run plans as if all of it were there.\n")
        told.update(missing)


with guard():
    study = Study(config, RESOURCES, " and ".join(dict.fromkeys(map(str, config_files))))
    plan = Plan(study, HOME, guard)
    tasks = ExperimentTasks(plan)
    keeper = keep_records(workflow, plan)
    foresee(workflow, outlook := Outlook(workflow, plan))

# Jobs log their own progress.
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
os.environ[WORKFLOW_PROCESS] = str(os.getpid())


wildcard_constraints:
    dataset=one_of(study.datasets),
    key=r"[^/]+",
    name=r"[^/]+",
    shard=r"\d+-of-\d+",


include: "workflow/rules/cluster.smk"
include: "workflow/rules/downloads.smk"
include: "workflow/rules/clips.smk"
include: "workflow/rules/frames.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/detectron2.smk"
include: "workflow/rules/transcripts.smk"
include: "workflow/rules/imports.smk"
include: "workflow/rules/skipped.smk"
include: "workflow/rules/graphs.smk"
include: "workflow/rules/knowledge.smk"
include: "workflow/rules/memory.smk"
include: "workflow/rules/concepts.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/score.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        plan.run_targets("scores.json") if study.own else lambda job: tasks.require(study.published),
        [layout.REPORT] * study.options.report.by_default,


def last_lines(lines):
    for line in lines(plan, {str(file) for job in workflow.dag.jobs for file in job.output}):
        logger.warning(line)


on_nothing_to_do(workflow, lambda: last_lines(skipped_lines))


onsuccess:
    last_lines(summary_lines)


onerror:
    if outdated := keeper.outdated():
        logger.warning(list_outdated(outdated))


rule downloads:
    input:
        plan.download_targets,


rule clips:
    input:
        plan.clip_targets,


rule frames:
    input:
        plan.targets("frames", "dense_frames"),


rule features:
    input:
        plan.targets("appearance", "motion", *NEW_INPUTS),


rule regions:
    input:
        plan.targets("regions"),


rule transcripts:
    input:
        plan.targets("transcripts", "masked"),


rule graphs:
    input:
        plan.targets("specific_graph", "general_graph"),


rule knowledge:
    input:
        plan.targets("knowledge"),


rule memory:
    input:
        plan.targets("added_text", "memory"),


rule concepts:
    input:
        plan.targets("concepts"),


rule train:
    input:
        plan.run_targets("model"),


rule score:
    input:
        plan.run_targets("scores.json"),


# Last, so that an experiment cannot take the name of another rule.
include: "workflow/rules/experiments.smk"
