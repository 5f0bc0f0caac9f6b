"""`kgcap check`"""

import shutil
from argparse import Namespace
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgcap.errors import KgcapError
from kgcap.utils.home import HOME, RESOURCES

if TYPE_CHECKING:
    from kgcap.workflow.preflight.inventory import Inventory


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser("check", help="list what is missing or wrong, before any job starts")
    parser.add_argument(
        "--configfile",
        type=Path,
        nargs="+",
        default=[Path("config.yaml")],
        metavar="FILE",
        help="as for snakemake (default: config.yaml)",
    )
    parser.add_argument(
        "targets", nargs="*", metavar="EXPERIMENT", help="check these, or `paper`, instead of the file's runs"
    )
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from kgcap.config.files import read_config_files
    from kgcap.config.messages import unknown
    from kgcap.metrics import meteor
    from kgcap.utils.gpu import check_gpu_apart
    from kgcap.workflow.cluster.environments import detectron2_environment
    from kgcap.workflow.cluster.site import Site
    from kgcap.workflow.planning.experiments import ExperimentTasks
    from kgcap.workflow.planning.plan import Plan
    from kgcap.workflow.planning.study import Study
    from kgcap.workflow.preflight import pending
    from kgcap.workflow.preflight.checks import list_missing
    from kgcap.workflow.reruns.corrections import check_answers

    source = " and ".join(map(str, arguments.configfile))
    study = Study(read_config_files(arguments.configfile), RESOURCES, source)
    check_answers(study.options.corrections)
    plan, targets = Plan(study, HOME), arguments.targets or ([] if study.own else ["paper"])
    names = [name for target in targets for name in (study.published if target == "paper" else [target])]
    if other := [name for name in names if name not in study.experiments]:
        raise KgcapError(f"{other[0]}: {unknown(other[0], ['paper', *study.experiments])}")
    plan.require([] if targets else study.own)
    ExperimentTasks(plan).require(names)

    for name, inventory in plan.opened.items():
        if inventory.clips:
            print(*[f"The dataset {name}"] * (len(plan.opened) > 1), *_describe(inventory), sep="\n")
    for name in names:
        for reason in dict.fromkeys(row.why_not for row in study.rows(name) if row.why_not):
            print(f"{name} will have empty rows: {reason}")
    detects = any(step.backend.rule == "detectron2" for own in plan.opened.values() for step in own.steps)
    downloads = plan.downloads.pending()
    if detects:
        downloads += pending.conda_packages(detectron2_environment(Site(), on_cluster=False, in_job=False))
    if downloads:
        print(f"The workflow will download{pending.total(downloads)}:", *downloads, sep="\n  ")
    if not meteor.available():
        print("METEOR will be absent from the scores until Java is installed.")

    missing = plan.missing
    if detects:
        print("Detectron2 has its own environment: run with `--sdm conda`.")
        if not (shutil.which("conda") or find_spec("detectron2")):
            missing.append("Install conda, for Detectron2: https://conda-forge.org/download/")
    try:
        check_gpu_apart()
    except KgcapError as error:
        missing.append(str(error))
    if missing:
        raise KgcapError(list_missing(missing))
    print("Ready to run.")


def _describe(inventory: "Inventory") -> Iterator[str]:
    from kgcap.data.datasets.collection import count

    yield "Annotations: {videos:,} videos, {clips:,} clips, {captions:,} captions".format_map(
        count(inventory.collection.clips)
    )
    if problems := inventory.collection.problems:
        yield f"  with {len(problems):,} oddities, which `kgcap dataset` lists"
    videos = {
        split: {clip.video for clip in inventory.clips if clip.split == split}
        for split in count(inventory.clips)["splits"]
    }
    for step in inventory.steps:
        if step.is_origin and (video_index := inventory.video_index(step)).place:
            shares = (
                f"{len(own & video_index.found.keys()):,} of {len(own):,} {split}"
                for split, own in videos.items()
            )
            example = "".join(f"; not {video}, for example" for video in list(video_index.not_found)[:1])
            yield f"For {step.stage}, {video_index.place} has {', '.join(shares)} videos{example}"
