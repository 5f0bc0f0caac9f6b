"""`kgcap caption`"""

import math
from argparse import Namespace
from pathlib import Path
from typing import Any

from kgcap.cli.terminal import showing_progress
from kgcap.store.model_folder import trained_folder


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "caption",
        help="caption videos, with your trained model or with none",
        description="A short video gets one caption, and a long one a caption for each window as long as the "
        "model's training clips. The exit status is 1 if any file failed; the others are still captioned.",
    )
    parser.add_argument(
        "videos", type=Path, nargs="+", metavar="VIDEO", help="files or folders; write -a.mp4 as ./-a.mp4"
    )
    models = parser.add_mutually_exclusive_group()
    models.add_argument(
        "--model",
        type=Path,
        metavar="DIR",
        help="a run's model folder (default: SmolVLM2-256M, a download of 1 GB)",
    )
    models.add_argument("--vlm", metavar="NAME", help="another SmolVLM, on the hub or in a folder")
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
    parser.add_argument(
        "--explain", action="store_true", help="add what the model read, and which input each word rests on"
    )
    parser.add_argument(
        "--transcripts",
        type=Path,
        metavar="PATH",
        help="subtitles, or a folder of them, in place of recognition",
    )
    parser.add_argument("--beam", type=int, metavar="N", help="beam search, in place of the run's decoding")
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> int:
    if arguments.model:  # before the imports, which take seconds
        trained_folder(arguments.model.absolute())
    with showing_progress():
        from kgcap.inference.command import Command

        command = Command(arguments)
        command.run()
    return int(command.failed)
