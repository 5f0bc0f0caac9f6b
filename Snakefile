import os
import sys
from pathlib import Path

from snakemake.utils import min_version

from kgcap.errors import KgcapError
from kgcap.planning.checks import list_missing
from kgcap.planning.config_files import refuse_repeated_keys
from kgcap.planning.plan import Plan
from kgcap.planning.settings import load_config

min_version("9.0")

# A file given by --configfile stands alone, so that the demo's small model cannot leak into a real run.
if not workflow.overwrite_configfiles:

    configfile: "config.yaml"


try:
    for path in workflow.configfiles:
        refuse_repeated_keys(Path(path))
    plan = Plan(
        load_config(
            config,
            presets=Path(workflow.basedir, "resources/presets"),
            source=" and ".join(dict.fromkeys(map(str, workflow.configfiles))),
        ),
        root=Path(workflow.basedir),
    )
except KgcapError as error:
    sys.exit(f"error: {error}")

if missing := plan.inventory.missing:
    if not workflow.output_settings.dryrun:
        sys.exit(f"error: {list_missing(missing)}")
    logger.warning(f"{list_missing(missing)}\nThis dry run plans as if all of it were there.\n")

# Jobs log their own progress.
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")

# For jobs that run a pretrained model. Snakemake lowers it to the cores that it is given.
MODEL_THREADS = 4


wildcard_constraints:
    key=r"[^/]+",
    name=r"[^/]+",
    shard=r"\d+-of-\d+",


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
include: "workflow/rules/concepts.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/score.smk"


rule all:
    default_target: True
    input:
        expand(rules.score_run.output, key=plan.runs),


rule downloads:
    input:
        plan.downloads.receipts,


rule clips:
    input:
        plan.clips,


rule frames:
    input:
        plan.targets("frames", "dense_frames"),


rule features:
    input:
        plan.targets("appearance", "motion"),


rule regions:
    input:
        plan.targets("regions"),


rule transcripts:
    input:
        plan.targets("transcripts"),


rule graphs:
    input:
        plan.targets("specific_graph", "general_graph"),


rule knowledge:
    input:
        plan.targets("knowledge"),


rule concepts:
    input:
        plan.targets("concepts"),


rule train:
    input:
        expand(rules.train_model.output, key=plan.runs),


rule score:
    input:
        rules.all.input,
