"""`kgcap dataset`"""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from kgcap.config.schema import FORMATS


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser("dataset", help="count a dataset's clips and list its problems")
    parser.add_argument("format", type=str.lower, choices=FORMATS, metavar="FORMAT", help=", ".join(FORMATS))
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="annotation files")
    parser.add_argument("--videos", type=Path, metavar="FOLDER", help="also name the videos that it lacks")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> None:
    from kgcap.data.datasets.collection import AnnotationFile, collect, count
    from kgcap.data.datasets.stage import split_remedy
    from kgcap.workflow.preflight.video_index import look_for_videos

    collection = collect(arguments.format, [AnnotationFile(path) for path in arguments.files])
    summary = count(collection.clips)
    summary["problems"] = collection.problems
    if arguments.format != "table" and (blank := sum(not clip.split for clip in collection.clips)):
        summary["problems"].append(f"{blank} clips have no split. {split_remedy(arguments.format)}")
    if arguments.videos:
        missing = look_for_videos(arguments.videos, collection, 1).not_found
        summary["missing_videos"] = len(missing)
        summary["problems"] += [f"{video}: {why}" for video, why in missing.items()]
    if arguments.json:
        print(json.dumps(summary, indent=1))
        return
    print(f"{'':8}{'videos':>10}{'clips':>10}{'captions':>10}")
    for name, counts in {**summary["splits"], "all": summary}.items():
        print(f"{name:8}{counts['videos']:>10,}{counts['clips']:>10,}{counts['captions']:>10,}")
    if arguments.videos:
        print(f"\nVideos not found: {summary['missing_videos']:,}")
    print(f"\nProblems: {len(summary['problems']):,}", *summary["problems"], sep="\n  ")
