"""`kgcap init`"""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import Any

from kgcap.cli.terminal import showing_progress
from kgcap.errors import KgcapError


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "init",
        help="make a working folder for your videos, or for the demo",
        description="Check the videos and captions, and write a folder in which `kgcap run` trains "
        "captioners and makes a report. Without --captions, a published model first writes captions for "
        "you to correct. Without options, the folder holds the demo.",
    )
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--videos", type=Path, metavar="FOLDER", help="searched with its sub-folders")
    parser.add_argument(
        "--captions",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="a table with the columns video and caption, and optionally start, end and split; "
        "or a benchmark's annotations",
    )
    parser.add_argument("--vlm", metavar="NAME", help="without --captions: another SmolVLM to write them")
    parser.add_argument(
        "--seed", type=int, default=0, help="of the split by video, if the captions have none"
    )
    parser.add_argument(
        "--conceptnet",
        type=Path,
        metavar="FILE",
        help="ConceptNet's dump or a table of triples (default: an excerpt)",
    )
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from kgcap.workflow.starter import start_demo, start_own

    folder = arguments.folder
    if (folder / "config.yaml").exists():
        raise KgcapError(f"{folder / 'config.yaml'} exists. Edit it, or give `kgcap init` a new folder.")
    if folder.exists() and not folder.is_dir():
        raise KgcapError(f"{folder} is a file. Give `kgcap init` a new folder.")
    if arguments.vlm and arguments.captions:
        raise KgcapError("--vlm writes captions. Give it or --captions, not both.")
    if not arguments.videos:
        if arguments.captions or arguments.conceptnet or arguments.seed or arguments.vlm:
            raise KgcapError("Give --videos too, or no option at all for the demo.")
        start_demo(folder)
    elif not arguments.videos.is_dir():
        raise KgcapError(
            f"{arguments.videos} is not a folder. Give --videos the folder that holds the videos."
        )
    else:
        captions = arguments.captions or [_draft(arguments)]
        try:
            print(
                *start_own(folder, arguments.videos, captions, arguments.seed, arguments.conceptnet), sep="\n"
            )
        except KgcapError as error:
            if arguments.captions:
                raise
            print(f"There is nothing to train on yet: {error}\nThen call `kgcap init` with --captions too.")
            return
    print(f"Wrote {folder / 'config.yaml'}. Next: cd {shlex.quote(str(folder.absolute()))} && kgcap run")


def _draft(arguments: Namespace) -> Path:
    with showing_progress():
        from kgcap.workflow.draft import TABLE, draft_captions

        print(*draft_captions(arguments.folder, arguments.videos, arguments.vlm), sep="\n")
    return Path(arguments.folder, TABLE)
