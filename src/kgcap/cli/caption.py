"""`kgcap caption`"""

import logging
import math
import os
from argparse import Namespace
from pathlib import Path
from typing import Any


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "caption",
        help="caption videos with a trained model",
        description="A short video gets one caption, and a long one a caption for each window as long as the "
        "model's training clips. The exit status is 1 if any file failed; the others are still captioned.",
    )
    parser.add_argument(
        "videos", type=Path, nargs="+", metavar="VIDEO", help="files or folders; write -a.mp4 as ./-a.mp4"
    )
    parser.add_argument("--model", type=Path, required=True, metavar="DIR", help="a run's model folder")
    clips = parser.add_mutually_exclusive_group()
    clips.add_argument(
        "--segments", type=Path, metavar="FILE", help="a table of start, end and, optionally, video"
    )
    clips.add_argument(
        "--segment",
        nargs=2,
        action="append",
        metavar=("START", "END"),
        help="such as 0:58 1:05.5; may be repeated",
    )
    clips.add_argument("--window", metavar="SECONDS", help="cut every video into windows of this length")
    clips.add_argument(
        "--whole", dest="window", action="store_const", const=math.inf, help="one caption for each video"
    )
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument(
        "--format",
        type=str.lower,
        choices=["text", "json", "srt", "vtt"],
        help="default: as --output ends, or text",
    )
    forms.add_argument("--json", dest="format", action="store_const", const="json", help="--format json")
    parser.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        help="a file or, for a subtitle file for each video, a folder",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace files that exist")
    parser.add_argument("--explain", action="store_true", help="add the objects, speech, triples or concepts")
    parser.add_argument(
        "--transcripts",
        type=Path,
        metavar="PATH",
        help="subtitles, or a folder of them, in place of recognition",
    )
    parser.add_argument("--beam", type=int, metavar="N", help="default: the run's")
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> int:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from kgcap.inference.command import Command

    handler, package = logging.StreamHandler(), logging.getLogger("kgcap")
    handler.addFilter(lambda record: record.levelno > logging.INFO or record.name == "kgcap.utils.progress")
    package.addHandler(handler)
    package.setLevel(logging.INFO)
    try:
        command = Command(arguments)
        command.run()
    finally:
        package.removeHandler(handler)
    return int(command.failed)
