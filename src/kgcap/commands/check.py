"""`kgcap check`"""

import shutil
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from kgcap.errors import KgcapError

ROOT = Path(__file__).parents[3]  # the folder of the Snakefile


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
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from kgcap.datasets.collection import count
    from kgcap.planning.checks import list_missing
    from kgcap.planning.config_files import read_config_files
    from kgcap.planning.plan import Plan
    from kgcap.planning.settings import load_config
    from kgcap.planning.steps import SHARDED
    from kgcap.scoring import meteor

    source = " and ".join(map(str, arguments.configfile))
    plan = Plan(
        load_config(read_config_files(arguments.configfile), ROOT / "resources/presets", source), ROOT
    )
    inventory, downloads = plan.inventory, plan.downloads
    print(
        "Annotations: {videos:,} videos, {clips:,} clips, {captions:,} captions".format_map(
            count(inventory.collection.clips)
        )
    )
    if problems := inventory.collection.problems:
        print(f"  with {len(problems):,} oddities, which `kgcap dataset` lists")
    videos = {
        split: {clip.video for clip in inventory.clips if clip.split == split}
        for split in count(inventory.clips)["splits"]
    }
    for step in (step for stage in SHARDED for step in plan.steps[stage].values() if step.is_origin):
        if (holdings := inventory.holdings(step)).place:
            shares = (
                f"{len(own & holdings.found.keys()):,} of {len(own):,} {split}"
                for split, own in videos.items()
            )
            example = "".join(f"; not {video}, for example" for video in list(holdings.not_found)[:1])
            print(f"For {step.stage}, {holdings.place} has {', '.join(shares)} videos{example}")
    if waiting := downloads.waiting():
        print("The workflow will download:", *waiting, sep="\n  ")
    if not meteor.available():
        print("METEOR will be absent from the scores until Java is installed.")

    missing = inventory.missing
    if any(step.backend.rule == "detectron2" for step in plan.steps["regions"].values()):
        print("Detectron2 has its own environment: give snakemake `--sdm conda`.")
        if not (shutil.which("conda") or find_spec("detectron2")):
            missing.append("Install conda, for Detectron2: https://conda-forge.org/download/")
    if missing:
        raise KgcapError(list_missing(missing))
    print("Ready to run.")
